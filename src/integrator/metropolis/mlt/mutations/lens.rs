//! The lens perturbation (Veach 1997, section 11.4.3): move the position on the film, repeat the specular turns,
//! and join the first joint to the vertex after it.

use serde::Deserialize;

use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::{Draft, Mutation, Nudge, Path, Setting, Status};

/// The `lens` perturbation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lens {
    /// In sides of the canvas.
    pub steps: Steps,
}

impl Default for Lens {
    fn default() -> Self {
        Self { steps: super::default_steps() }
    }
}

/// Whether a ray from the camera's side can end at a joint: a light that it can hit, or one that can be joined
/// to the next vertex.
pub(super) fn can_end_at(path: &Path, joint: usize) -> bool {
    path.vertices.get(joint + 1).map_or(path.vertices[joint].can_be_hit(), |next| next.is_joint())
}

impl Mutation for Lens {
    type Notes = Nudge;

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        can_end_at(path, path.next_joint(0)).into()
    }

    fn propose(&self, draft: &mut Draft, nudge: &mut Nudge) -> Status {
        let end = draft.current.next_joint(0);
        if end < draft.current.length() {
            draft.join(end);
        }
        nudge.draw(draft, [0, end], &self.steps)
    }

    fn density(&self, _: &Setting, from: &Path, to: &Path, nudge: &Nudge) -> f64 {
        nudge.density(from, to, &self.steps)
    }
}
