//! Showing how far long work has come, and stopping it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::config::{Error, Result};
use crate::experiment::{Observer, Status};

const STEPS: f64 = 10_000.0;

/// A bar with the time left, which shows only on a terminal and clears itself.
pub struct Bar {
    bar: ProgressBar,
    is_stopping: Arc<AtomicBool>,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {eta} left  {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(STEPS as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, is_stopping: Arc::default() }
    }

    /// From now on, a first Ctrl-C or SIGTERM asks the work to stop, and a second ends the program.
    pub fn stoppable() -> Result<Self> {
        let bar = Self::new();
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, 1, bar.is_stopping.clone()).map_err(Error::new)?;
            flag::register(signal, bar.is_stopping.clone()).map_err(Error::new)?;
        }
        Ok(bar)
    }

    /// Says whether the work should go on.
    pub fn show(&self, message: &str, fraction: f64) -> ControlFlow<()> {
        let is_first = self.bar.position() == 0;
        self.bar.set_position((fraction * STEPS) as u64);
        if is_first {
            // The first step may include what a checkpoint restored, which took no time.
            self.bar.reset_eta();
        }
        self.bar.set_message(message.to_string());
        if self.is_stopping.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// Does an experiment's jobs under a bar. What follows them has nothing to save, so a signal then ends it.
pub fn observed<T>(work: impl FnOnce(Observer) -> Result<T>) -> Result<T> {
    let (bar, mut has_waited) = (Bar::stoppable()?, false);
    let outcome = work(&mut |Status { title, fraction, is_waiting }| {
        if is_waiting && !std::mem::replace(&mut has_waited, true) {
            bar.bar.suspend(|| {
                eprintln!("note: waiting for another abbe, which has this job or, for a timed run, the cores")
            });
        }
        bar.show(title, fraction)
    });
    bar.is_stopping.store(true, Ordering::Relaxed);
    outcome
}
