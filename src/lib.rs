pub mod accel;
pub mod geometry;
pub mod math;
pub mod simd;
