//! The wavelength mutation. A path that carries its whole bundle gets a new one. On a path that glass has
//! dispersed, the hero shifts, and each dispersive chain follows it between its two joints.

use serde::Deserialize;

use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::{Draft, Mutation, Path, RoundTrip, Setting, Status, Way};

/// The `wavelength` mutation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wavelength {
    /// The hero's shift, as a part of all wavelengths by their probability. Wide shifts give a pixel colours
    /// that complement each other.
    pub steps: Steps,
}

impl Default for Wavelength {
    fn default() -> Self {
        Self { steps: Steps::new(0.25, 0.5) }
    }
}

impl Mutation for Wavelength {
    type Notes = RoundTrip;

    const WEIGHT: f32 = 0.5;

    /// A step that stays in its pixel gains little if the bundle is wide already.
    fn suitability(&self, setting: &Setting, path: &Path) -> f32 {
        if path.is_dispersed() { 1.0 } else { 1.0 / setting.scene.wavelengths.count() as f32 }
    }

    fn propose(&self, draft: &mut Draft, trip: &mut RoundTrip) -> Status {
        let path = draft.current;
        let parting = (1..path.length()).filter(|&index| path.vertices[index].parts_wavelengths());
        trip.plan(parting.clone().map(|index| [path.previous_joint(index), path.next_joint(index)]));
        if !path.is_dispersed() {
            draft.draw_wavelengths();
            return Status::Ready;
        }
        let [u, side] = draft.randoms();
        let shift = self.steps.size(u).copysign(side - 0.5);
        draft.proposal.wavelengths = draft.setting.scene.wavelengths.shifted(path.wavelengths, shift);
        parting.for_each(|index| draft.extend(index, index + 1, Way::Refract));
        Status::Unfinished
    }

    fn resume(&self, draft: &mut Draft, trip: &mut RoundTrip) -> Status {
        trip.resume(draft)
    }

    fn density(&self, setting: &Setting, _: &Path, to: &Path, trip: &RoundTrip) -> f64 {
        trip.density(setting, to)
    }
}
