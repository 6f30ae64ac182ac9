//! The manifold perturbation (Jakob and Marschner 2012): move a joint by a change of the ray from one side, and
//! walk the specular chain on its other side after it.

use serde::Deserialize;

use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::{Draft, Mutation, Nudge, Path, RoundTrip, Setting, Status};

/// The weight of a move, against 1 for that of a caustic that is seen in a mirror or through glass. A walk costs
/// about three other mutations, and those serve other paths nearly as well.
const OTHER_MOVES: f32 = 0.03;

/// The `manifold` perturbation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifold {
    /// How far the joint would move on the film without any focusing, in sides of the canvas.
    pub steps: Steps,
}

impl Default for Manifold {
    fn default() -> Self {
        Self { steps: super::default_steps() }
    }
}

/// Gives each joint that can move, between those from which it is nudged and to which its chain is walked, with
/// a weight. Where there is no chain to walk, the other perturbations serve.
#[inline(always)]
fn for_moves(path: &Path, mut visit: impl FnMut([usize; 3], f32)) {
    let (mut before, mut joint) = (0, path.next_joint(0));
    while joint < path.length() {
        let after = path.next_joint(joint);
        if after > joint + 1 {
            visit([before, joint, after], if before == 0 && joint > 1 { 1.0 } else { OTHER_MOVES });
        }
        if joint > before + 1 {
            visit([after, joint, before], OTHER_MOVES);
        }
        (before, joint) = (joint, after);
    }
}

fn weight_of_moves(path: &Path) -> f32 {
    let mut sum = 0.0;
    for_moves(path, |_, weight| sum += weight);
    sum
}

impl Mutation for Manifold {
    type Notes = (Nudge, RoundTrip);

    const WEIGHT: f32 = 2.0;

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        weight_of_moves(path)
    }

    fn propose(&self, draft: &mut Draft, (nudge, trip): &mut Self::Notes) -> Status {
        let (mut rest, mut chosen) = (draft.random() * weight_of_moves(draft.current), [0; 3]);
        for_moves(draft.current, |joints, weight| {
            chosen = if rest >= 0.0 { joints } else { chosen };
            rest -= weight;
        });
        let [start, joint, fixed] = chosen;
        trip.plan([[joint.min(fixed), joint.max(fixed)]]);
        match nudge.draw(draft, [start, joint], &self.steps) {
            Status::Failed => Status::Failed,
            _ => Status::Unfinished,
        }
    }

    fn resume(&self, draft: &mut Draft, (nudge, trip): &mut Self::Notes) -> Status {
        if draft.proposal.vertices[nudge.end].is_distant() { Status::Failed } else { trip.resume(draft) }
    }

    fn density(&self, setting: &Setting, from: &Path, to: &Path, (nudge, trip): &Self::Notes) -> f64 {
        nudge.density(from, to, &self.steps) * trip.density(setting, to)
    }
}
