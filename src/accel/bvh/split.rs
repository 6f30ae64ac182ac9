//! Choosing and making one split by the binned surface area heuristic, with the spatial splits of
//! Stich, Friedrich and Dietrich (2009).

use glam::{Vec3, Vec3A};

use crate::geometry::{Geometry, triangle};
use crate::math::{Bounds, Vector};
use crate::simd::LANES;

const BINS: usize = 32;

/// Spatial splits are tried where the children of the best object split overlap by this fraction of
/// the root's area.
const OVERLAP: f32 = 3e-6;

/// How many units of [`triangle::rounding`] a box keeps from its triangles: enough for the error of
/// the triangle test and the absolute error of the box test.
const MARGIN: f32 = 6.0;

/// The margin for a triangle with these bounds.
pub fn margin(bounds: Bounds) -> Vec3A {
    let [min, max] = [bounds.min, bounds.max].map(|corner| Vector::splat(corner.into()));
    Vec3A::from(triangle::rounding(min, max).lane(0)) * MARGIN
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Triangle(u32),
    Object(u32),
}

/// An item, or the part of it within a box.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    min: Vec3,
    number: u32,
    max: Vec3,
    is_object: bool,
}

impl Reference {
    pub fn new(item: Item, bounds: Bounds) -> Self {
        let (Item::Triangle(number) | Item::Object(number)) = item;
        Self {
            min: bounds.min.into(),
            number,
            max: bounds.max.into(),
            is_object: item == Item::Object(number),
        }
    }

    pub fn item(&self) -> Item {
        if self.is_object { Item::Object(self.number) } else { Item::Triangle(self.number) }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min.into(), max: self.max.into() }
    }
}

/// Cuts references with planes.
struct Cutter(Option<([Vec3A; 3], Vec3A)>);

impl Cutter {
    fn new(geometry: &Geometry, reference: &Reference) -> Self {
        let corners = (!reference.is_object).then(|| geometry.corners(reference.number));
        Self(corners.map(|corners| (corners, margin(Bounds::around(corners)))))
    }

    /// The bounds of the parts of `within` below and above a plane. Either may be empty.
    #[inline(always)]
    fn cut(&self, within: Bounds, axis: usize, plane: f32) -> [Bounds; 2] {
        let Some((corners, margin)) = self.0 else {
            let mut parts = [within; 2];
            (parts[0].max[axis], parts[1].min[axis]) = (plane, plane);
            return parts.map(|part| part.intersection(within));
        };
        let [mut below, mut above] = [Bounds::EMPTY; 2];
        for (a, b) in [(corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])] {
            if a[axis] <= plane {
                below = below.including(a);
            } else {
                above = above.including(a);
            }
            if (a[axis] <= plane) != (b[axis] <= plane) {
                let crossing = a + (b - a) * ((plane - a[axis]) / (b[axis] - a[axis]));
                (below, above) = (below.including(crossing), above.including(crossing));
            }
        }
        // The extra half covers the rounding of the crossings.
        [below, above].map(|part| part.grown(margin * 1.5).intersection(within))
    }
}

/// Equal intervals across a box, along each axis.
#[derive(Clone, Copy)]
struct Grid {
    origin: Vec3A,
    scale: Vec3A,
    bins: usize,
}

impl Grid {
    fn new(bounds: Bounds, bins: usize) -> Self {
        let scale = bins as f32 / bounds.size();
        Self { origin: bounds.min, scale: Vec3A::select(scale.is_finite_mask(), scale, Vec3A::ZERO), bins }
    }

    #[inline(always)]
    fn bins_of(&self, point: Vec3A) -> [usize; 3] {
        let position =
            ((point - self.origin) * self.scale).clamp(Vec3A::ZERO, Vec3A::splat(self.bins as f32 - 1.0));
        position.to_array().map(|x| x as usize % BINS)
    }

    /// The plane at which a bin begins.
    fn plane(&self, axis: usize, bin: usize) -> f32 {
        self.origin[axis] + bin as f32 / self.scale[axis]
    }
}

#[derive(Clone, Copy)]
struct Bin {
    bounds: Bounds,
    /// How many references begin and end here.
    entering: u32,
    leaving: u32,
}

/// A plane between two bins, and what lies on each side of it.
#[derive(Clone, Copy)]
struct Candidate {
    cost: f32,
    grid: Grid,
    axis: usize,
    first_above: usize,
    bounds: [Bounds; 2],
    counts: [u32; 2],
}

fn cheapest(grid: Grid, fill: impl FnOnce(&mut [[Bin; BINS]; 3])) -> Option<Candidate> {
    let mut bins = [[Bin { bounds: Bounds::EMPTY, entering: 0, leaving: 0 }; BINS]; 3];
    fill(&mut bins);
    let mut best: Option<Candidate> = None;
    let mut above = [(Bounds::EMPTY, 0); BINS + 1];
    for (axis, bins) in bins.iter().enumerate() {
        for i in (1..grid.bins).rev() {
            above[i] = (above[i + 1].0.union(bins[i].bounds), above[i + 1].1 + bins[i].leaving);
        }
        let mut below = (Bounds::EMPTY, 0);
        for first_above in 1..grid.bins {
            below = (below.0.union(bins[first_above - 1].bounds), below.1 + bins[first_above - 1].entering);
            let above = above[first_above];
            let cost = below.0.half_area() * below.1 as f32 + above.0.half_area() * above.1 as f32;
            if below.1 > 0 && above.1 > 0 && best.as_ref().is_none_or(|best| cost < best.cost) {
                let (bounds, counts) = ([below.0, above.0], [below.1, above.1]);
                best = Some(Candidate { cost, grid, axis, first_above, bounds, counts });
            }
        }
    }
    best
}

/// The two halves of a set of references, the lower along `axis` first. Neither is empty.
pub struct Halves {
    pub axis: usize,
    pub parts: [Vec<Reference>; 2],
}

pub struct Splitter<'a> {
    pub geometry: &'a Geometry,
    pub root_area: f32,
}

impl Splitter<'_> {
    /// Splits two or more references within `bounds`, adding at most `spare` to their number.
    pub fn split(&self, mut references: Vec<Reference>, bounds: Bounds, spare: usize) -> Halves {
        if references.len() == 2 {
            return halve(references, bounds);
        }
        let bins = (12 + references.len() / 2).min(2 * references.len()).min(BINS);
        let grid = Grid::new(Bounds::around(references.iter().map(|r| r.bounds().centre())), bins);
        let by_object = cheapest(grid, |bins| {
            for bounds in references.iter().map(Reference::bounds) {
                for (bins, bin) in bins.iter_mut().zip(grid.bins_of(bounds.centre())) {
                    let bin = &mut bins[bin];
                    (bin.bounds, bin.entering, bin.leaving) =
                        (bin.bounds.union(bounds), bin.entering + 1, bin.entering + 1);
                }
            }
        });
        let Some(by_object) = by_object else { return halve(references, bounds) };

        let overlap = by_object.bounds[0].intersection(by_object.bounds[1]);
        if spare > 0
            && references.len() > LANES / 4
            && !overlap.is_empty()
            && overlap.half_area() > OVERLAP * self.root_area
        {
            let affordable =
                |split: &Candidate| (split.counts[0] + split.counts[1]) as usize <= references.len() + spare;
            let in_space = self.cheapest_in_space(&references, Grid::new(bounds, bins));
            if let Some(split) = in_space.filter(|split| split.cost < by_object.cost && affordable(split)) {
                let parts = self.cut_in_space(&references, split);
                if parts.iter().all(|part| !part.is_empty()) {
                    return Halves { axis: split.axis, parts };
                }
            }
        }

        let Candidate { axis, first_above, .. } = by_object;
        let mut below = 0;
        for i in 0..references.len() {
            references.swap(below, i);
            below += usize::from(grid.bins_of(references[below].bounds().centre())[axis] < first_above);
        }
        let above = references.split_off(below);
        Halves { axis, parts: [references, above] }
    }

    /// Roughly the area of a triangle that lies within its reference's box.
    pub fn area_within(&self, reference: &Reference) -> f32 {
        let [a, b, c] = self.geometry.corners(reference.number);
        let fraction = reference.bounds().half_area() / Bounds::around([a, b, c]).half_area();
        (b - a).cross(c - a).length() / 2.0 * fraction.min(1.0)
    }

    fn cheapest_in_space(&self, references: &[Reference], grid: Grid) -> Option<Candidate> {
        cheapest(grid, |bins| {
            for reference in references {
                let (first, last) =
                    (grid.bins_of(reference.bounds().min), grid.bins_of(reference.bounds().max));
                let cutter = if first == last { Cutter(None) } else { Cutter::new(self.geometry, reference) };
                for (axis, bins) in bins.iter_mut().enumerate() {
                    let mut rest = reference.bounds();
                    for (index, bin) in bins.iter_mut().enumerate().take(last[axis] + 1).skip(first[axis]) {
                        let mut part = rest;
                        if index < last[axis] {
                            [part, rest] = cutter.cut(rest, axis, grid.plane(axis, index + 1));
                        }
                        if !part.is_empty() {
                            bin.bounds = bin.bounds.union(part);
                        }
                    }
                    bins[first[axis]].entering += 1;
                    bins[last[axis]].leaving += 1;
                }
            }
        })
    }

    fn cut_in_space(&self, references: &[Reference], split: Candidate) -> [Vec<Reference>; 2] {
        let Candidate { grid, axis, first_above, mut bounds, mut counts, .. } = split;
        let mut parts = counts.map(|count| Vec::with_capacity(count as usize));
        for reference in references {
            let whole = reference.bounds();
            let [starts_above, ends_above] =
                [whole.min, whole.max].map(|p| grid.bins_of(p)[axis] >= first_above);
            if starts_above == ends_above {
                parts[usize::from(starts_above)].push(*reference);
                continue;
            }
            // A reference goes whole to one side if that costs less than having it on both.
            let work =
                |side: usize, bounds: Bounds, less: u32| bounds.half_area() * (counts[side] - less) as f32;
            let whole_on =
                |side: usize| work(side, bounds[side].union(whole), 0) + work(1 - side, bounds[1 - side], 1);
            let side = usize::from(whole_on(1) < whole_on(0));
            if whole_on(side) < work(0, bounds[0], 0) + work(1, bounds[1], 0) {
                parts[side].push(*reference);
                bounds[side] = bounds[side].union(whole);
                counts[1 - side] -= 1;
                continue;
            }
            let pieces =
                Cutter::new(self.geometry, reference).cut(whole, axis, grid.plane(axis, first_above));
            for (part, piece) in parts.iter_mut().zip(pieces).filter(|(_, piece)| !piece.is_empty()) {
                part.push(Reference::new(reference.item(), piece));
            }
        }
        parts
    }
}

/// Splits at the median along the longest axis, which always makes progress.
pub fn halve(mut references: Vec<Reference>, bounds: Bounds) -> Halves {
    let (axis, middle) = (bounds.size().max_position(), references.len() / 2);
    let position = |reference: &Reference| reference.bounds().centre()[axis];
    references.select_nth_unstable_by(middle, |a, b| position(a).total_cmp(&position(b)));
    let above = references.split_off(middle);
    Halves { axis, parts: [references, above] }
}
