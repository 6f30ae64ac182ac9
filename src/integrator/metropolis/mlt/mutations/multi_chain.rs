//! The multi-chain perturbation (Veach 1997, section 11.4.3): a lens perturbation that goes on through each
//! further specular chain, with nearly the direction that it had.

use serde::Deserialize;

use super::lens::can_end_at;
use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::{Draft, Mutation, Nudge, Path, Setting, Status, Way, turned};

/// The `multi-chain` perturbation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MultiChain {
    /// In sides of the canvas.
    pub steps: Steps,
    /// The turn of the ray into each further chain, in radians.
    pub angles: Steps,
}

impl Default for MultiChain {
    fn default() -> Self {
        Self { steps: super::default_steps(), angles: Steps::new(1e-4, 0.1) }
    }
}

/// The joints that it moves, in turn.
fn joints(path: &Path) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(path.next_joint(0)), |&joint| {
        path.vertices.get(joint + 1).filter(|next| !next.is_joint()).map(|_| path.next_joint(joint))
    })
}

impl Mutation for MultiChain {
    type Notes = Nudge;

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        joints(path).skip(1).last().is_some_and(|last| can_end_at(path, last)).into()
    }

    fn propose(&self, draft: &mut Draft, nudge: &mut Nudge) -> Status {
        let (path, mut joint) = (draft.current, draft.current.next_joint(0));
        let status = nudge.draw(draft, [0, joint], &self.steps);
        for next in joints(path).skip(1) {
            let (direction, [u, side]) =
                (path.vertices[joint].way_to(&path.vertices[joint + 1]).0, draft.randoms());
            draft.retrace(joint, next, Way::Direction(turned(direction, self.angles.size(u), side)));
            joint = next;
        }
        if joint < path.length() {
            draft.join(joint);
        }
        status
    }

    fn density(&self, _: &Setting, from: &Path, to: &Path, nudge: &Nudge) -> f64 {
        let last = joints(from).last().unwrap_or(nudge.end);
        nudge.density(from, to, &self.steps) * to.density_of_retracing(nudge.end, last)
    }
}
