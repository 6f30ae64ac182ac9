//! The trait behind every mutation.

use std::any::Any;

use super::{Draft, Path, Setting};

/// How far a mutation has come with a proposal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The proposal is whole once its orders have been carried out.
    Ready,
    /// [`Mutation::resume`] is to follow the orders.
    Unfinished,
    /// There is no proposal. That still counts as a step.
    Failed,
}

/// A way to propose a path, given another. The chain measures the whole proposal, and accepts it by the rule of
/// Metropolis and Hastings.
pub trait Mutation: Send + Sync + 'static {
    /// What it remembers of a proposal. Each chain has its own, which later proposals reuse.
    type Notes: Default + 'static;

    /// Its weight, unless the scene gives one.
    const WEIGHT: f32 = 1.0;

    /// A factor on its weight, for a path. Zero where it does not apply.
    fn suitability(&self, _setting: &Setting, _path: &Path) -> f32 {
        1.0
    }

    /// Begins a proposal.
    fn propose(&self, draft: &mut Draft, notes: &mut Self::Notes) -> Status;

    /// Goes on with an unfinished one.
    fn resume(&self, _draft: &mut Draft, _notes: &mut Self::Notes) -> Status {
        Status::Failed
    }

    /// The density of proposing one measured path from another. It is asked for both ways with the same
    /// notes, and may leave out any factor that the two share.
    fn density(&self, setting: &Setting, from: &Path, to: &Path, notes: &Self::Notes) -> f64;
}

/// A mutation, whatever its notes.
pub(super) trait AnyMutation: Send + Sync {
    fn notes(&self) -> Box<dyn Any>;
    fn suitability(&self, setting: &Setting, path: &Path) -> f32;
    fn advance(&self, draft: &mut Draft, notes: &mut dyn Any, has_begun: bool) -> Status;
    /// The density of the way back over that of the way there.
    fn ratio(&self, setting: &Setting, from: &Path, to: &Path, notes: &dyn Any) -> f64;
}

impl<M: Mutation> AnyMutation for M {
    fn notes(&self) -> Box<dyn Any> {
        Box::<M::Notes>::default()
    }

    fn suitability(&self, setting: &Setting, path: &Path) -> f32 {
        Mutation::suitability(self, setting, path)
    }

    fn advance(&self, draft: &mut Draft, notes: &mut dyn Any, has_begun: bool) -> Status {
        let notes = notes.downcast_mut().expect("they are its own notes");
        if has_begun { self.resume(draft, notes) } else { self.propose(draft, notes) }
    }

    fn ratio(&self, setting: &Setting, from: &Path, to: &Path, notes: &dyn Any) -> f64 {
        let notes = notes.downcast_ref().expect("they are its own notes");
        let ratio = self.density(setting, to, from, notes) / self.density(setting, from, to, notes);
        if ratio.is_finite() { ratio } else { 0.0 }
    }
}
