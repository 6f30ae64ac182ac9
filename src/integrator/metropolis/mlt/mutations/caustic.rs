//! The caustic perturbation (Veach 1997, section 11.4.3): turn the light's ray at the second joint, repeat the
//! specular turns, and join the vertex that it reaches to the lens.

use serde::Deserialize;

use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::{Draft, Mutation, Nudge, Path, Setting, Status};

/// The `caustic` perturbation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caustic {
    /// How far the vertex would move on the film without any focusing, in sides of the canvas.
    pub steps: Steps,
}

impl Default for Caustic {
    fn default() -> Self {
        Self { steps: super::default_steps() }
    }
}

impl Mutation for Caustic {
    type Notes = Nudge;

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        (path.length() > 1 && path.vertices[1].is_joint()).into()
    }

    fn propose(&self, draft: &mut Draft, nudge: &mut Nudge) -> Status {
        draft.join(0);
        nudge.draw(draft, [draft.current.next_joint(1), 1], &self.steps)
    }

    fn density(&self, _: &Setting, from: &Path, to: &Path, nudge: &Nudge) -> f64 {
        nudge.density(from, to, &self.steps)
    }
}
