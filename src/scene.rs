//! The compiled world, which rendering only reads.

use std::sync::Arc;

use crate::accel::Bvh;
use crate::camera::Camera;
use crate::film::{Filter, Window};
use crate::light::Lights;
use crate::material::Material;
use crate::spectrum::{Table, WavelengthSampler};

/// What some shapes do with light. Hits with the same appearance are shaded together.
#[derive(Clone)]
pub struct Appearance {
    /// Without one, the shapes reflect nothing.
    pub material: Option<Arc<dyn Material>>,
    /// The material is black from behind.
    pub is_one_sided: bool,
    pub emits: bool,
}

/// Everything that an image depends on, but for the estimator and its random numbers.
pub struct Scene {
    pub bvh: Bvh,
    pub appearances: Vec<Appearance>,
    /// For each shape, its place in `appearances`.
    pub appearance_of_shape: Vec<u32>,
    pub lights: Lights,
    pub camera: Box<dyn Camera>,
    /// The size of the whole image.
    pub resolution: [u32; 2],
    /// The part of it that is rendered.
    pub window: Window,
    pub filter: Filter,
    pub wavelengths: WavelengthSampler,
    /// The weights that turn a bundle into X, Y and Z.
    pub sensor: [Table; 3],
}

impl Scene {
    /// The most appearances.
    pub const MAX_APPEARANCES: usize = 1 << 20;

    /// Whether some material treats wavelengths differently when it draws a direction.
    pub fn disperses(&self) -> bool {
        self.appearances
            .iter()
            .flat_map(|appearance| &appearance.material)
            .any(|material| material.traits().disperses)
    }
}
