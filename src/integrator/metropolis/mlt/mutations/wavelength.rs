//! The wavelength mutation. A path that carries its whole bundle gets a new one. On a path that glass has
//! dispersed, the hero shifts, and each dispersive chain follows it between its two joints.

use serde::Deserialize;

use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::manifold::{self, Walk};
use crate::integrator::metropolis::mlt::{Draft, Mutation, Path, Setting, Status, Vertex};

/// The `wavelength` mutation.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wavelength {
    /// The hero's shift, as a part of all wavelengths by their probability.
    pub steps: Steps,
}

impl Default for Wavelength {
    fn default() -> Self {
        Self { steps: Steps::new(0.05, 0.5) }
    }
}

/// The mutation so far.
#[derive(Debug, Default)]
pub struct Progress {
    walk: Walk,
    /// Otherwise the indices for the next walk are being measured.
    is_walking: bool,
    /// The proposal's wavelengths, once the walk back uses its place.
    shifted: Option<u32>,
    found: Vec<Vertex>,
}

impl Mutation for Wavelength {
    type Notes = Progress;

    /// A step that stays in its pixel gains little if the bundle is wide already.
    fn suitability(&self, setting: &Setting, path: &Path) -> f32 {
        if path.is_dispersed() { 1.0 } else { 1.0 / setting.scene.wavelengths.count() as f32 }
    }

    fn propose(&self, draft: &mut Draft, progress: &mut Progress) -> Status {
        let (path, chains) = (draft.current, &mut progress.walk.chains);
        let parting = (1..path.length()).filter(|&index| path.vertices[index].parts_wavelengths());
        chains.clear();
        chains.extend(parting.map(|index| [path.previous_joint(index), path.next_joint(index)]));
        chains.dedup();
        if chains.is_empty() {
            draft.draw_wavelengths();
            return Status::Ready;
        }
        let [u, side] = draft.randoms();
        let shift = self.steps.size(u).copysign(side - 0.5);
        draft.proposal.wavelengths = draft.setting.scene.wavelengths.shifted(path.wavelengths, shift);
        (progress.is_walking, progress.shifted) = (false, None);
        draft.measure();
        Status::Unfinished
    }

    fn resume(
        &self,
        draft: &mut Draft,
        Progress { walk, is_walking, shifted, found }: &mut Progress,
    ) -> Status {
        if !std::mem::replace(is_walking, true) {
            return walk.begin(draft);
        }
        match (walk.resume(draft), *shifted) {
            (Status::Ready, None) => {
                found.clone_from(&draft.proposal.vertices);
                *shifted =
                    Some(std::mem::replace(&mut draft.proposal.wavelengths, draft.current.wavelengths));
                *is_walking = false;
                draft.measure();
                Status::Unfinished
            }
            (Status::Ready, Some(wavelengths)) if walk.has_returned(draft) => {
                std::mem::swap(&mut draft.proposal.vertices, found);
                draft.proposal.wavelengths = wavelengths;
                walk.join(draft);
                Status::Ready
            }
            (Status::Ready, _) => Status::Failed,
            (status, _) => status,
        }
    }

    fn density(&self, setting: &Setting, _: &Path, to: &Path, progress: &Progress) -> f64 {
        progress.walk.chains.iter().map(|&chain| manifold::density(setting, to, chain)).product()
    }
}
