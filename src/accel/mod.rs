//! Tracing batches of rays.
//!
//! Speed comes from batches: give a [`Tracer`] hundreds of rays at a time.

mod batch;
mod bvh;
mod steps;

pub use batch::{Hits, RayBatch};
pub use bvh::{Bvh, Tracer};
pub use steps::Steps;
