//! The bidirectional mutation (Veach 1997, section 11.4.2): delete the vertices between two joints, and grow
//! new ones from both sides. It alone can reach every path.

use std::ops::RangeInclusive;

use serde::Deserialize;

use crate::integrator::metropolis::mlt::{Draft, Mutation, Path, Setting, Status, Vertex, Way};

/// The probability that the deletion begins at the lens, besides its share as one of the joints.
const FROM_LENS: f32 = 0.5;

/// The weight of deleting all up to the light and the light itself, besides that of its number of joints.
const TO_THE_END: f32 = 0.25;

/// The weight of each change in the number of vertices, from none up.
const CHANGES: [f32; 7] = [1.0, 0.4, 0.25, 0.1, 0.05, 0.02, 0.01];

/// The `bidirectional` mutation.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bidirectional {}

/// The part of a path that stays.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kept {
    /// The last index on the camera's side. If that is the lens, its point is drawn again.
    head: usize,
    /// The number of vertices on the light's side.
    tail: usize,
}

/// Each joint at which a deletion can begin, with its weight.
fn heads(path: &Path) -> impl Iterator<Item = (usize, f32)> + Clone {
    let joints = (0..path.length()).filter(|&index| path.vertices[index].is_joint());
    let share = (1.0 - FROM_LENS) / joints.clone().count() as f32;
    joints.map(move |index| (index, if index == 0 { FROM_LENS + share } else { share }))
}

/// Each tail that a deletion can leave, with its weight. Veach's favour the loss of one joint.
fn tails(path: &Path, head: usize) -> impl Iterator<Item = (usize, f32)> + Clone {
    let ends =
        (head + 1..=path.length() + 1).filter(|&index| path.vertices.get(index).is_none_or(Vertex::is_joint));
    ends.zip(0..).map(|(end, lost)| {
        let weight = if lost == 0 { 0.25 } else { 1.0 / (1_u32 << lost.min(30)) as f32 };
        (path.vertices.len() - end, if end > path.length() { weight + TO_THE_END } else { weight })
    })
}

/// One of some options, in proportion to its weight. `None` if all are zero.
#[inline(always)]
fn choose(options: impl Iterator<Item = (usize, f32)> + Clone, u: f32) -> Option<usize> {
    let total: f32 = options.clone().map(|(_, weight)| weight).sum();
    let passing = |(rest, chosen): (f32, _), (option, weight): (usize, f32)| {
        (rest - weight, if rest >= 0.0 && weight > 0.0 { Some(option) } else { chosen })
    };
    options.fold((u * total, None), passing).1
}

fn probability(options: impl Iterator<Item = (usize, f32)>, chosen: usize) -> f32 {
    let (own, all) = options.fold((0.0, 0.0), |(own, all), (option, weight)| {
        (if option == chosen { weight } else { own }, all + weight)
    });
    own / all
}

impl Kept {
    /// The number of a path's vertices that are not kept.
    fn between(&self, path: &Path) -> usize {
        path.length() - self.head - self.tail
    }

    /// Each number of vertices that can replace those of a path, with its weight.
    fn counts(&self, setting: &Setting, path: &Path) -> impl Iterator<Item = (usize, f32)> + Clone + use<> {
        let (deleted, kept, reach) = (self.between(path), self.head + self.tail, CHANGES.len() - 1);
        let least = usize::from(self.tail == 0 || deleted == 0).max(deleted.saturating_sub(reach));
        let least = least.max(setting.min_depth.saturating_sub(kept));
        let most = (setting.max_depth - kept).min(deleted + reach);
        (least..most + 1).map(move |count| (count, CHANGES[count.abs_diff(deleted)]))
    }

    /// How many of so many new vertices may come from the camera's side. Nothing grows from a light that is kept.
    fn splits(&self, count: usize) -> RangeInclusive<usize> {
        if self.tail == 1 { count..=count } else { 0..=count }
    }

    /// The density of a path's new vertices, over every split that could have made them.
    fn density(&self, path: &Path) -> f64 {
        let (length, splits) = (path.length(), self.splits(self.between(path)));
        let (mut sum, mut from_camera) = (0.0, 1.0);
        for (split, last) in (0..=*splits.end()).zip(self.head..) {
            if split > 0 {
                from_camera *= path.density_from_camera(last);
                sum *= if last < length { path.density_from_light(last) } else { 1.0 };
            }
            let closing = match path.vertices.get(last + 1) {
                None => f64::from(path.vertices[last].can_be_hit()),
                Some(next)
                    if !(next.is_joint() && path.vertices[last].is_joint() && splits.contains(&split)) =>
                {
                    0.0
                }
                Some(_) if self.tail == 0 && last + 1 == length => path.illumination.into(),
                Some(_) => 1.0,
            };
            sum += from_camera * closing;
        }
        sum / splits.count() as f64
    }
}

impl Mutation for Bidirectional {
    type Notes = Kept;

    const WEIGHT: f32 = 0.7;

    fn propose(&self, draft: &mut Draft, kept: &mut Kept) -> Status {
        let (path, [u_head, u_tail, u_count, u_split]) = (draft.current, draft.randoms());
        let head = choose(heads(path), u_head).expect("the lens is a joint");
        *kept = Kept { head, tail: choose(tails(path, head), u_tail).expect("all can be deleted") };
        let Some(count) = choose(kept.counts(draft.setting, path), u_count) else { return Status::Failed };
        let splits = kept.splits(count);
        let last = head + splits.start() + (u_split * splits.count() as f32) as usize;

        let deleted = head + 1..head + 1 + kept.between(path);
        draft.proposal.vertices.splice(deleted, std::iter::repeat_n(Vertex::default(), count));
        let length = draft.proposal.length();
        if head == 0 {
            draft.proposal.lens = draft.randoms();
            if kept.tail == 0 {
                draft.draw_wavelengths();
            }
        }
        for from in head..last {
            let [u, v, lobe] = draft.randoms();
            draft.extend(
                from,
                from + 1,
                if from == 0 { Way::Film(draft.film_at([u, v])) } else { Way::Scatter([u, v, lobe]) },
            );
        }
        if kept.tail == 0 && last + 1 == length {
            let way = Way::Illuminate(draft.randoms());
            draft.extend(last, length, way);
        }
        for to in (last + 1..(head + count + 1).min(length)).rev() {
            let way =
                if to + 1 == length { Way::Emit(draft.randoms()) } else { Way::Scatter(draft.randoms()) };
            draft.extend(to + 1, to, way);
        }
        if last < length {
            draft.join(last);
        }
        Status::Ready
    }

    fn density(&self, setting: &Setting, from: &Path, to: &Path, kept: &Kept) -> f64 {
        let deletion = probability(heads(from), kept.head) * probability(tails(from, kept.head), kept.tail);
        f64::from(deletion * probability(kept.counts(setting, from), kept.between(to))) * kept.density(to)
    }
}
