//! The steps of chains in path space: choose a mutation, let it make a proposal, and judge that.

use std::any::Any;

use super::draft::{Order, Work};
use super::workshop::Workshop;
use super::{Draft, Path, Setting, State, Status, Weighted, seeding};
use crate::integrator::Job;
use crate::integrator::metropolis::MutationCounts;
use crate::integrator::metropolis::chain::{ACCEPTANCE_PLANE, Chain, Recorder, uniform};
use crate::integrator::metropolis::ensemble::Kernel;
use crate::integrator::metropolis::target::Target;
use crate::sampler::Hasher;

pub(super) struct Stepper<'a> {
    pub target: &'a Target,
    pub mutations: &'a [Weighted],
    /// Paths of up to so many segments also go to a plane for their length.
    pub layered: usize,
}

/// Those of the mutations, for a path.
#[derive(Default)]
struct Weights {
    /// The sum up to each, from 0 on. Empty for a chain without a state.
    sums: Vec<f32>,
}

impl Weights {
    fn total(&self) -> f32 {
        self.sums.last().copied().unwrap_or(0.0)
    }

    fn probability(&self, mutation: usize) -> f32 {
        (self.sums[mutation + 1] - self.sums[mutation]) / self.total()
    }

    /// `None` if all are zero.
    fn choose(&self, u: f32) -> Option<usize> {
        let level = u * self.total();
        (level < self.total()).then(|| self.sums[1..].iter().filter(|&&sum| sum <= level).count())
    }
}

/// Where a chain is within a step.
struct Attempt {
    /// The mutation, and what it said last. `None` between steps.
    step: Option<(usize, Status)>,
    /// For the chain's state, and for the proposal.
    weights: [Weights; 2],
    notes: Vec<Box<dyn Any>>,
}

impl Stepper<'_> {
    fn weigh(&self, setting: &Setting, path: &Path, Weights { sums }: &mut Weights) {
        sums.resize(self.mutations.len() + 1, 0.0);
        let mut total = 0.0;
        for (sum, each) in sums[1..].iter_mut().zip(self.mutations) {
            total += each.weight * each.mutation.suitability(setting, path);
            *sum = total;
        }
    }

    fn layer(&self, path: &Path) -> u32 {
        if path.length() <= self.layered { ACCEPTANCE_PLANE + path.length() as u32 } else { 0 }
    }

    /// The odds of a measured proposal. Which mutations apply depends on the path, so the choice of one
    /// enters both ways.
    fn odds(
        &self,
        setting: &Setting,
        (from, to): (&Path, &Path),
        mutation: usize,
        attempt: &mut Attempt,
    ) -> f32 {
        if !(setting.min_depth..=setting.max_depth).contains(&to.length()) {
            return 0.0;
        }
        self.weigh(setting, to, &mut attempt.weights[1]);
        let [there, back] = attempt.weights.each_ref().map(|weights| weights.probability(mutation));
        let ratio = self.mutations[mutation].mutation.ratio(setting, from, to, &*attempt.notes[mutation]);
        (to.target_over(from) * ratio * f64::from(back / there)) as f32
    }

    /// Lets a mutation begin a proposal, or go on with it.
    fn draft(
        &self,
        setting: &Setting,
        (chain, work, attempt): (&mut Chain<State>, &mut Work, &mut Attempt),
        mutation: usize,
    ) {
        work.clear_orders();
        let mut draft = Draft {
            setting,
            current: &chain.state.path,
            proposal: &mut work.path,
            has_failed: std::mem::take(&mut work.has_failed),
            orders: &mut work.orders,
            joins: &mut work.joins,
            random: &mut chain.random,
            strata: (chain.number, &mut chain.state.strata),
        };
        let notes = &mut *attempt.notes[mutation];
        let status = self.mutations[mutation].mutation.advance(&mut draft, notes, attempt.step.is_some());
        match status {
            Status::Ready => work.orders.push(Order::Measure),
            Status::Unfinished => {}
            Status::Failed => work.has_failed = true,
        }
        attempt.step = Some((mutation, status));
    }
}

impl Kernel<State> for Stepper<'_> {
    fn advance(
        &self,
        job: &Job,
        chains: &mut [Chain<State>],
        count: u32,
        recorder: &mut Recorder,
    ) -> Vec<MutationCounts> {
        let setting = &Setting {
            scene: job.scene,
            canvas: self.target.canvas,
            min_depth: job.min_depth as usize,
            max_depth: job.max_depth as usize,
            chains: count,
            hasher: Hasher::new(job.plan.seed, 6),
        };
        let mut workshop = Workshop::new(job, setting, self.target);
        let mut works: Vec<Work> = chains.iter().map(|_| Work::default()).collect();
        seeding::start(job, setting.canvas, &mut workshop, &mut works, chains);

        let mut attempts: Vec<Attempt> = Vec::new();
        for (chain, work) in chains.iter_mut().zip(&mut works) {
            let notes = self.mutations.iter().map(|each| each.mutation.notes()).collect();
            let mut attempt = Attempt { step: None, weights: Default::default(), notes };
            if chain.sight.target > 0.0 {
                self.weigh(setting, &chain.state.path, &mut attempt.weights[0]);
                chain.sight.layer = self.layer(&chain.state.path);
            }
            work.begin();
            attempts.push(attempt);
        }

        let mut counts = vec![MutationCounts::default(); self.mutations.len()];
        workshop.run(&mut works, |index, work| {
            let (chain, attempt) = (&mut chains[index], &mut attempts[index]);
            match attempt.step {
                Some((mutation, Status::Unfinished)) => self.draft(setting, (chain, work, attempt), mutation),
                Some((mutation, _)) => {
                    let paths = (&chain.state.path, &work.path);
                    let odds =
                        if work.has_failed { 0.0 } else { self.odds(setting, paths, mutation, attempt) };
                    work.sight.layer = self.layer(&work.path);
                    let is_accepted = chain.step(&mut work.sight, odds, recorder);
                    if is_accepted {
                        std::mem::swap(&mut chain.state.path, &mut work.path);
                        attempt.weights.swap(0, 1);
                    }
                    counts[mutation].count(is_accepted);
                    attempt.step = None;
                }
                None if chain.steps == 0 => return false,
                None => match attempt.weights[0].choose(uniform(&mut chain.random)) {
                    Some(mutation) => {
                        work.begin();
                        work.path.copy(&chain.state.path);
                        self.draft(setting, (chain, work, attempt), mutation);
                    }
                    None => drop(chain.step(&mut work.sight, 0.0, recorder)),
                },
            }
            true
        });
        counts
    }
}
