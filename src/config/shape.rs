//! The descriptions of shapes and of what they look like. `docs/scenes.md` gives the meaning of each key.

use serde::Deserialize;

use super::{Count, Finite, Located, Node, NonNegative, OneOr, Point, Positive, Transform};
use crate::material::NormalDistribution;
use crate::texture::{Interpolation, Wrap};

/// The keys that every shape has.
#[derive(Deserialize)]
pub struct ShapeKeys {
    #[serde(default)]
    pub transform: Transform,
    /// A name or a table.
    pub material: Option<Node>,
    pub emission: Option<Node>,
    #[serde(default)]
    pub flip: bool,
}

impl ShapeKeys {
    pub const NAMES: &[&str] = &["transform", "material", "emission", "flip"];
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Form {
    Mesh(MeshDescription),
    Rectangle,
    Cube,
    Sphere {
        #[serde(default)]
        center: Point,
        radius: Option<Positive>,
    },
    Disk {
        #[serde(default)]
        center: Point,
        normal: Option<Point>,
        radius: Option<Positive>,
    },
    Cylinder {
        #[serde(default)]
        start: Point,
        end: Option<Point>,
        radius: Option<Positive>,
    },
    Instance {
        group: Located<String>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MeshDescription {
    pub file: Option<Located<String>>,
    pub positions: Vec<Point>,
    pub normals: Vec<Point>,
    pub uvs: Vec<[Finite; 2]>,
    pub triangles: Vec<Located<[u32; 3]>>,
    pub shading: MeshShading,
    pub flip_v: bool,
    /// Without normals to go by, a mirroring transform turns the mesh inside out.
    pub mirror_flips: bool,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum MeshShading {
    /// With the mesh's normals, or flat if it has none.
    #[default]
    Given,
    /// With the mesh's normals, or with computed ones if it has none.
    Smooth,
    Flat,
}

/// The keys that every material has.
#[derive(Deserialize)]
pub struct MaterialKeys {
    #[serde(rename = "type")]
    pub kind: Located<String>,
    #[serde(default)]
    pub one_sided: bool,
}

impl MaterialKeys {
    pub const NAMES: &[&str] = &["type", "one_sided"];
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DiffuseDescription {
    pub reflectance: Option<Node>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConductorDescription {
    pub metal: Option<Located<String>>,
    pub ior: Option<Node>,
    pub k: Option<Node>,
    pub reflectance: Option<Node>,
    pub alpha: Option<OneOr<NonNegative, 2>>,
    #[serde(default)]
    pub distribution: NormalDistribution,
    pub coating: Option<Located<Vec<Located<LayerDescription>>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DielectricDescription {
    pub ior: Option<Node>,
    pub outside_ior: Option<Node>,
    pub reflectance: Option<Node>,
    pub transmittance: Option<Node>,
    pub alpha: Option<OneOr<NonNegative, 2>>,
    #[serde(default)]
    pub distribution: NormalDistribution,
    pub coating: Option<Located<Vec<Located<LayerDescription>>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayerDescription {
    pub metal: Option<Located<String>>,
    pub ior: Option<Node>,
    pub k: Option<Node>,
    pub thickness: Node,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ThinFilmDescription {
    pub layers: Located<Vec<Located<LayerDescription>>>,
    pub outside_ior: Option<Node>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ThinGlassDescription {
    pub ior: Option<Node>,
    pub outside_ior: Option<Node>,
    pub reflectance: Option<Node>,
    pub transmittance: Option<Node>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlasticDescription {
    pub reflectance: Option<Node>,
    pub coat_reflectance: Option<Node>,
    pub ior: Option<Positive>,
    pub outside_ior: Option<Positive>,
    pub nonlinear: Option<bool>,
    pub alpha: Option<NonNegative>,
    #[serde(default)]
    pub distribution: NormalDistribution,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum TextureDescription {
    Noise {
        between: [Node; 2],
        cells: Option<Count<4096>>,
        octaves: Option<Count<8>>,
        #[serde(default)]
        seed: u64,
        #[serde(default)]
        uv_transform: Transform,
    },
    Checkerboard {
        checks: [Node; 2],
        #[serde(default)]
        uv_transform: Transform,
    },
    Image {
        file: Located<String>,
        /// With these, the image is data that chooses between them.
        between: Option<[Node; 2]>,
        /// Integer texels are linear, not sRGB. By default those of data are.
        linear: Option<bool>,
        #[serde(default)]
        interpolation: Interpolation,
        #[serde(default)]
        wrap: Wrap,
        #[serde(default)]
        uv_transform: Transform,
    },
}

/// A spectrum written as a table: one of the first six keys, and those that go with it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpectrumDescription {
    pub value: Option<Node>,
    pub file: Option<Located<String>>,
    /// Evenly spaced over `range`.
    pub values: Option<Vec<Finite>>,
    pub blackbody: Option<Positive>,
    pub sellmeier: Option<Vec<[Finite; 2]>>,
    pub cauchy: Option<Vec<Finite>>,
    pub column: Option<Located<String>>,
    pub range: Option<[Positive; 2]>,
    pub unit: Option<WavelengthUnit>,
    pub scale: Option<NonNegative>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WavelengthUnit {
    Nm,
    #[serde(alias = "µm")]
    Um,
}
