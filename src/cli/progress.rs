use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: f64 = 10_000.0;

/// A bar with the time left, which shows only on a terminal and clears itself.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {eta} left  {wide_msg}")
            .expect("the template is valid");
        Self(ProgressBar::new(STEPS as u64).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, message: &str, fraction: f64) {
        let is_first = self.0.position() == 0;
        self.0.set_position((fraction * STEPS) as u64);
        if is_first {
            // The first step may include what a checkpoint restored, which took no time.
            self.0.reset_eta();
        }
        self.0.set_message(message.to_string());
    }
}
