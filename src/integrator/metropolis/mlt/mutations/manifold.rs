//! The manifold perturbation (Jakob and Marschner 2012): move a joint by a change of the ray from one side, and
//! walk the specular chain on its other side after it.

use serde::Deserialize;

use crate::integrator::metropolis::Steps;
use crate::integrator::metropolis::mlt::manifold::{self, Walk};
use crate::integrator::metropolis::mlt::stepper::choose;
use crate::integrator::metropolis::mlt::{Draft, Mutation, Nudge, Path, Setting, Status, Vertex};

/// The weight of a joint that the camera does not see, against 1 for the one that it does.
const UNSEEN: f32 = 0.25;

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

#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Nudging,
    WalkingThere,
    WalkingBack,
}

/// The perturbation so far.
#[derive(Debug, Default)]
pub struct Progress {
    stage: Stage,
    nudge: Nudge,
    walk: Walk,
    /// The proposal, while the walk back uses its place.
    found: Vec<Vertex>,
}

/// Each joint that can move, with the joints from which it is nudged and to which its chain is walked, and a
/// weight. Where there is no chain to walk, the other perturbations serve.
fn moves(path: &Path) -> impl Iterator<Item = ([usize; 3], f32)> + Clone {
    let joints = (1..path.length()).filter(|&index| path.vertices[index].is_joint());
    let both_ways = joints.flat_map(|joint| {
        let (before, after) = (path.previous_joint(joint), path.next_joint(joint));
        [[before, joint, after], [after, joint, before]]
            .map(|joints| (joints, if before == 0 { 1.0 } else { UNSEEN }))
    });
    both_ways.filter(|([_, joint, fixed], _)| joint.abs_diff(*fixed) > 1)
}

impl Mutation for Manifold {
    type Notes = Progress;

    fn suitability(&self, _: &Setting, path: &Path) -> f32 {
        if path.vertices.iter().all(Vertex::is_joint) {
            0.0
        } else {
            moves(path).map(|(_, weight)| weight).fold(0.0, f32::max)
        }
    }

    fn propose(&self, draft: &mut Draft, progress: &mut Progress) -> Status {
        let mut moves = moves(draft.current);
        let chosen = choose(moves.clone().map(|(_, weight)| weight), draft.random());
        let ([start, joint, fixed], _) =
            chosen.and_then(|index| moves.nth(index)).expect("it suits the path");
        progress.stage = Stage::Nudging;
        progress.walk.chains.clear();
        progress.walk.chains.push([joint.min(fixed), joint.max(fixed)]);
        match progress.nudge.draw(draft, [start, joint], &self.steps) {
            Status::Failed => Status::Failed,
            _ => Status::Unfinished,
        }
    }

    fn resume(&self, draft: &mut Draft, Progress { stage, nudge, walk, found }: &mut Progress) -> Status {
        if let Stage::Nudging = stage {
            *stage = Stage::WalkingThere;
            return if draft.proposal.vertices[nudge.end].is_distant() {
                Status::Failed
            } else {
                walk.begin(draft)
            };
        }
        match (walk.resume(draft), *stage) {
            (Status::Ready, Stage::WalkingThere) => {
                *stage = Stage::WalkingBack;
                found.clone_from(&draft.proposal.vertices);
                draft.proposal.vertices[nudge.end] = draft.current.vertices[nudge.end];
                walk.begin(draft)
            }
            (Status::Ready, _) if walk.has_returned(draft) => {
                std::mem::swap(&mut draft.proposal.vertices, found);
                walk.join(draft);
                Status::Ready
            }
            (Status::Ready, _) => Status::Failed,
            (status, _) => status,
        }
    }

    fn density(&self, setting: &Setting, from: &Path, to: &Path, progress: &Progress) -> f64 {
        progress.nudge.density(from, to, &self.steps)
            * manifold::density(setting, to, progress.walk.chains[0])
    }
}
