//! The lens subpath mutation (Veach 1997, section 11.4.4): replace all up to the first joint with the specular
//! chain of a stratified position on the film. It spreads the chains over the image.

use serde::Deserialize;

use super::lens::can_end_at;
use crate::integrator::metropolis::mlt::{Draft, Finish, Mutation, Path, Setting, Status, Vertex, Way};

/// The `lens-subpath` mutation.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LensSubpath {}

/// The subpath so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subpath {
    /// The index of its last vertex.
    end: usize,
    /// It is the whole path, as the one that it replaces was.
    seeks_light: bool,
}

impl Subpath {
    /// The probability that it ends at a vertex.
    fn stopping(&self, vertex: &Vertex) -> f32 {
        match vertex.finish {
            _ if self.seeks_light => vertex.emits().into(),
            Finish::Specular => 0.0,
            Finish::Mixed => 0.5,
            Finish::Black | Finish::Spread => 1.0,
        }
    }
}

impl Mutation for LensSubpath {
    type Notes = Subpath;

    const WEIGHT: f32 = 0.3;

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        can_end_at(path, path.next_joint(0)).into()
    }

    fn propose(&self, draft: &mut Draft, subpath: &mut Subpath) -> Status {
        let joint = draft.current.next_joint(0);
        *subpath = Subpath { end: 1, seeks_light: joint == draft.current.length() };
        draft.proposal.vertices.drain(1..joint);
        draft.proposal.lens = draft.randoms();
        let u = draft.stratified();
        draft.extend(0, 1, Way::Film(draft.film_at(u)));
        Status::Unfinished
    }

    fn resume(&self, draft: &mut Draft, subpath: &mut Subpath) -> Status {
        let (end, [u, v, lobe, stop]) = (subpath.end, draft.randoms());
        let vertices = &mut draft.proposal.vertices;
        if draft.has_failed || end > 1 && vertices[end - 1].is_joint() {
            return Status::Failed;
        }
        if stop < subpath.stopping(&vertices[end]) {
            if !subpath.seeks_light {
                draft.join(end);
            }
            return Status::Ready;
        }
        if vertices.len() > draft.setting.max_depth || vertices[end].finish == Finish::Spread {
            return Status::Failed;
        }
        subpath.end += 1;
        vertices.insert(end + 1, Vertex::default());
        draft.extend(end, end + 1, Way::Scatter([u, v, lobe]));
        Status::Unfinished
    }

    fn density(&self, _: &Setting, _: &Path, to: &Path, subpath: &Subpath) -> f64 {
        let end = to.next_joint(0);
        let choice = |index: usize| {
            let stopping = subpath.stopping(&to.vertices[index]);
            f64::from(if index == end { stopping } else { 1.0 - stopping })
        };
        (1..=end).map(|index| to.density_from_camera(index) * choice(index)).product()
    }
}
