//! Walking on the manifold of specular paths (Jakob and Marschner 2012).
//!
//! At a specular vertex, the sum h of the two directions, each times its index, lies along the normal. Newton's
//! method solves that for a whole chain between two fixed joints. The derivatives form a block tridiagonal
//! matrix, and rays bring each step back to the surfaces.

use glam::{Mat2, Vec2, Vec3};

use super::{Draft, Path, Setting, Status, Vertex, Way};
use crate::math::Vector;

/// What may be left of h along the surface, besides what rounding leaves.
const TOLERANCE: f32 = 1e-4;

/// A walk back must end within this part of a segment's length from where the walk there began.
const RETURN_TOLERANCE: f32 = 2e-3;

const MOST_STEPS: u32 = 20;
const LEAST_DAMPING: f32 = 0.2;

/// A vertex's row of the system, once those before it are eliminated. Its step is `rest` less `coupling` times
/// the next vertex's.
#[derive(Clone, Copy, Debug, Default)]
struct Row {
    /// The axes of its step.
    tangents: [Vec3; 2],
    rest: Vec2,
    coupling: Mat2,
    /// What is left of h, over what may be.
    error: f32,
}

fn pair_across(axis: Vec3) -> [Vec3; 2] {
    axis.any_orthonormal_pair().into()
}

/// The row of each vertex between the ends of a chain. The last end moves across its segment, by an angle.
fn rows<'a>(setting: &'a Setting, chain: &'a [Vertex]) -> impl Iterator<Item = Row> + 'a {
    let last = chain.len() - 3;
    chain.windows(3).enumerate().scan(Row::default(), move |previous, (index, around)| {
        let [before, vertex, after] = [&around[0], &around[1], &around[2]];
        let ((back, back_distance), (onward, onward_distance)) =
            (vertex.way_to(before), vertex.way_to(after));
        let (normal, tangents, h) =
            (vertex.shading_normal, pair_across(vertex.normal), back + onward * vertex.eta);
        let [s, t] = pair_across(normal);
        let along_surface = |vector: Vec3| Vec2::new(s.dot(vector), t.dot(vector));
        let block =
            |columns: [Vec3; 2]| Mat2::from_cols(along_surface(columns[0]), along_surface(columns[1]));
        let turning = |way: Vec3, rate: f32, steps: [Vec3; 2]| {
            block(steps.map(|step| step.reject_from_normalized(way) * rate))
        };
        let rates =
            [1.0 / back_distance, if after.is_distant() { 0.0 } else { vertex.eta / onward_distance }];

        let bend = setting.scene.bvh.geometry().normal_change(
            vertex.hit,
            Vector::splat(vertex.point),
            Vector::splat(normal),
            Vector::from_fn(|lane| tangents[lane % 2]),
        );
        let own = -turning(back, rates[0], tangents)
            - turning(onward, rates[1], tangents)
            - block([bend.lane(0), bend.lane(1)]) * normal.dot(h);
        let lower = turning(back, rates[0], previous.tangents);
        let upper = if index == last {
            turning(onward, vertex.eta, pair_across(onward))
        } else {
            turning(onward, rates[1], pair_across(after.normal))
        };
        let inverse = (own - lower * previous.coupling).inverse();
        *previous = Row {
            tangents,
            rest: inverse * (-along_surface(h) - lower * previous.rest),
            coupling: inverse * upper,
            error: along_surface(h).length() / (TOLERANCE + vertex.offset * (rates[0] + rates[1])),
        };
        Some(*previous)
    })
}

/// The density of the vertices between two joints, given both. Tracing them from the first joint would have a
/// density too, and this is that over the density of where the trace ends.
pub fn density(setting: &Setting, path: &Path, [first, last]: [usize; 2]) -> f64 {
    if last == first + 1 {
        return 1.0;
    }
    let stretch =
        rows(setting, &path.vertices[first..=last]).map(|row| f64::from(row.coupling.determinant().abs()));
    let seen = path.vertices[first + 2..last].iter().map(|vertex| f64::from(vertex.seen_from_camera));
    seen.product::<f64>() / stretch.product::<f64>()
}

/// A search for the specular vertices of some chains, whose joints stay.
#[derive(Debug, Default)]
pub struct Walk {
    /// The two joints of each.
    pub chains: Vec<[usize; 2]>,
    /// The proposal with the least error so far, and the Newton step of each of its vertices.
    best: Vec<Vertex>,
    steps: Vec<Vec3>,
    error: f32,
    damping: f32,
    count: u32,
    rows: Vec<Row>,
}

impl Walk {
    fn loose(&self) -> impl Iterator<Item = usize> {
        self.chains.iter().flat_map(|&[first, last]| first + 1..last)
    }

    /// Starts from the proposal as it stands. Each specular vertex needs its `eta`.
    pub fn begin(&mut self, draft: &mut Draft) -> Status {
        (self.error, self.damping, self.count) = (f32::INFINITY, 1.0, 0);
        self.resume(draft)
    }

    /// Takes the next step. Once it is [`Status::Ready`], all segments of the chains but their last have been
    /// traced.
    pub fn resume(&mut self, draft: &mut Draft) -> Status {
        let (vertices, setting) = (&draft.proposal.vertices, draft.setting);
        let is_in_front = |vertices: &[Vertex], index: usize| {
            vertices[index].normal.dot(vertices[index - 1].point - vertices[index].point) > 0.0
        };
        let is_alike = |index: usize| {
            let old = &draft.current.vertices;
            vertices[index].appearance == old[index].appearance
                && vertices[index].finish == old[index].finish
                && is_in_front(vertices, index) == is_in_front(old, index)
        };
        self.rows.clear();
        let mut error = f32::INFINITY;
        if !draft.has_failed && self.loose().all(is_alike) {
            self.rows
                .extend(self.chains.iter().flat_map(|&[first, last]| rows(setting, &vertices[first..=last])));
            error = self
                .rows
                .iter()
                .map(|row| row.error)
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))
                .unwrap_or(0.0);
        }
        if error < 1.0 && self.count > 0 {
            return Status::Ready;
        }
        if error < self.error {
            (self.error, self.damping) = (error, (2.0 * self.damping).min(1.0));
            self.best.clone_from(vertices);
            self.solve();
        } else if self.count > 0 && self.damping > LEAST_DAMPING {
            self.damping /= 2.0;
            draft.proposal.vertices.clone_from(&self.best);
        } else {
            return Status::Failed;
        }
        self.count += 1;
        for index in self.loose() {
            draft.extend(
                index - 1,
                index,
                Way::Through(self.best[index].point + self.steps[index] * self.damping),
            );
        }
        if self.count > MOST_STEPS { Status::Failed } else { Status::Unfinished }
    }

    /// Substitutes back through the rows.
    fn solve(&mut self) {
        self.steps.resize(self.best.len(), Vec3::ZERO);
        let mut rows = self.rows.iter().rev();
        for &[first, last] in self.chains.iter().rev() {
            let mut step = Vec2::ZERO;
            for (index, row) in (first + 1..last).rev().zip(&mut rows) {
                step = row.rest - row.coupling * step;
                self.steps[index] = row.tangents[0] * step.x + row.tangents[1] * step.y;
            }
        }
    }

    /// Whether the proposal's chains are those of the chain's state again. Two joints may have several chains
    /// between them, so a walk counts only if the walk back ends where it began.
    pub fn has_returned(&self, draft: &Draft) -> bool {
        let (old, new) = (&draft.current.vertices, &draft.proposal.vertices);
        self.loose().all(|index| {
            old[index].point.distance(new[index].point)
                <= RETURN_TOLERANCE * old[index].way_to(&old[index - 1]).1
        })
    }

    /// Asks for the shadow rays that the chains still need.
    pub fn join(&self, draft: &mut Draft) {
        self.chains.iter().for_each(|[_, last]| draft.join(last - 1));
    }
}
