//! The small change of one ray, with which every perturbation begins.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::{Draft, Path, Status, Way};
use crate::integrator::metropolis::Steps;

/// A greater turn is no small change, and fails.
const WIDEST_ANGLE: f32 = 1.5;

fn around(u: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(TAU * u);
    Vec2::new(cos, sin)
}

/// A unit vector across another, for a uniform number.
fn across(axis: Vec3, u: f32) -> Vec3 {
    let ((x, y), side) = (axis.any_orthonormal_pair(), around(u));
    x * side.x + y * side.y
}

/// A unit vector, turned by an angle to a uniform side.
pub fn turned(direction: Vec3, angle: f32, u: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(angle);
    direction * cos + across(direction, u) * sin
}

/// A move of the joint `end`, by a change of the ray from the joint `start` next to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nudge {
    pub start: usize,
    pub end: usize,
    /// Of the side of the canvas for the lens, a distance for a distant light, and otherwise an angle.
    size: f32,
}

impl Nudge {
    /// The size of a step that would move `end` by about the side of the canvas.
    fn scale(&self, path: &Path) -> f32 {
        if self.start == 0 {
            return 1.0;
        }
        let width = path.distance(0, self.end) / path.vertices[0].towards_light.sqrt();
        if path.vertices[self.start].is_distant() {
            return width;
        }
        width / path.distance(self.start.min(self.end), self.start.max(self.end))
    }

    /// Draws one, and orders its rays. The steps are parts of the side of the canvas.
    pub fn draw(&mut self, draft: &mut Draft, [start, end]: [usize; 2], steps: &Steps) -> Status {
        (self.start, self.end) = (start, end);
        let (path, [u, side]) = (draft.current, draft.randoms());
        self.size = steps.size(u) * self.scale(path);
        let (origin, next) =
            (&path.vertices[start], &path.vertices[if start < end { start + 1 } else { start - 1 }]);
        let way = if start == 0 {
            let canvas = &draft.setting.canvas;
            let film = Vec2::from(path.film) + around(side) * (self.size * canvas.area().sqrt());
            if !canvas.contains([film.x.into(), film.y.into()]).any() {
                return Status::Failed;
            }
            Way::Film(film.into())
        } else if origin.is_distant() {
            Way::Through(next.point + across(origin.point, side) * self.size)
        } else if self.size < WIDEST_ANGLE {
            Way::Direction(turned(origin.way_to(next).0, self.size, side))
        } else {
            return Status::Failed;
        };
        draft.retrace(start, end, way);
        Status::Ready
    }

    /// The density of the vertices that it makes. The range of sizes depends on the path, so the step back
    /// may be out of reach.
    pub fn density(&self, from: &Path, to: &Path, steps: &Steps) -> f64 {
        let is_in_reach = steps.contains(self.size / self.scale(from));
        f64::from(is_in_reach) * to.density_of_retracing(self.start, self.end)
    }
}
