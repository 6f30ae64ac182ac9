//! Vectors over lanes, frames, transforms, warps and distributions.
//!
//! Scene set-up works on one value at a time, with [`glam`].

mod affine;
mod axes;
mod bounds;
mod checked;
mod complex;
mod counters;
mod distribution;
mod frame;
mod kd_tree;
mod ray;
mod tally;
mod vector;
pub mod warp;

pub use affine::{Affine, Placement};
pub use axes::Axes;
pub use bounds::Bounds;
pub use checked::{Count, Finite, Fraction, Multiple, NonNegative, Odd, Positive, UpTo};
pub use complex::Complex;
pub use counters::Counters;
pub use distribution::{Distribution, Drawn};
pub use frame::Frame;
pub use kd_tree::{KdTree, Neighbour};
pub use ray::Ray;
pub use tally::Tally;
pub use vector::Vector;

/// The largest relative error of one rounding in `f32`.
pub const ROUNDING: f32 = f32::EPSILON / 2.0;

/// The greatest `f32` below one.
pub const BELOW_ONE: f32 = 1.0 - ROUNDING;
