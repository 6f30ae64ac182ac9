use super::{Filter, Window};
use crate::math::warp::Square;
use crate::simd::{Float, Mask};

/// The part of the film whose light reaches a window: its pixels, and the reach of their filter.
/// Positions are in pixels of the whole image.
#[derive(Clone, Copy, Debug)]
pub struct Canvas {
    pub corner: [f32; 2],
    pub size: [f32; 2],
}

impl Canvas {
    /// The canvas of a window.
    pub fn new(window: Window, filter: &Filter) -> Self {
        let margin = filter.radius() - 0.5;
        Self {
            corner: window.corner.map(|start| start as f32 - margin),
            size: window.size.map(|len| len as f32 + 2.0 * margin),
        }
    }

    /// In pixels.
    pub fn area(&self) -> f32 {
        self.size[0] * self.size[1]
    }

    /// The density of a uniform position over that of one in a whole image.
    pub fn concentration(&self, image: Window) -> f32 {
        image.area() as f32 / self.area()
    }

    /// A uniform position.
    #[inline(always)]
    pub fn at(&self, u: Square) -> [Float; 2] {
        [0, 1].map(|axis| u[axis].mul_add(self.size[axis], self.corner[axis]))
    }

    /// Where a position lies on it.
    #[inline(always)]
    pub fn contains(&self, position: [Float; 2]) -> Mask {
        let along = |axis: usize| {
            position[axis].ge(self.corner[axis]) & position[axis].le(self.corner[axis] + self.size[axis])
        };
        along(0) & along(1)
    }
}
