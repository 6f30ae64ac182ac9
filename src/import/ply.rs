//! The polygons of a PLY file, in text or in either byte order.

use std::path::Path;

use glam::{Vec2, Vec3};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};

use super::polygon::triangulate;
use crate::config::{Error, Result};
use crate::geometry::Mesh;

/// Where a vertex's property goes: position, normal, uv.
fn slot(name: &str) -> Option<usize> {
    Some(match name {
        "x" => 0,
        "y" => 1,
        "z" => 2,
        "nx" => 3,
        "ny" => 4,
        "nz" => 5,
        "u" | "s" | "texture_u" | "texture_s" => 6,
        "v" | "t" | "texture_v" | "texture_t" => 7,
        _ => return None,
    })
}

struct Vertex([f32; 8]);

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self([0.0; 8])
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let Some((slot, value)) = slot(name).zip(property.to_f32_lossy()) else {
            return PropertyAccessResult::Ignored;
        };
        self.0[slot] = value;
        PropertyAccessResult::Set
    }
}

/// Its corners, unless they are missing or one is negative.
struct Face(Option<Vec<u32>>);

impl PropertyAccess for Face {
    fn new() -> Self {
        Self(None)
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        if !matches!(name, "vertex_indices" | "vertex_index") {
            return PropertyAccessResult::Ignored;
        }
        self.0 = property.to_u32_list();
        PropertyAccessResult::Set
    }
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Mesh> {
    let failed = |error| Error::in_file(path, error);
    let mut reader = Reader::new(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let header = Parser::<Vertex>::new().read_header(&mut reader).map_err(failed)?;
    let (mut mesh, mut faces) = (Mesh::default(), Vec::new());
    for element in header.elements.values() {
        if element.count > bytes.len() {
            return Err(Error::in_file(
                path,
                format!("the file is too short for {} of `{}`", element.count, element.name),
            ));
        }
        if element.name != "vertex" {
            let elements = Parser::<Face>::new()
                .read_payload_for_element(&mut reader, element, &header)
                .map_err(failed)?;
            if element.name == "face" {
                faces = elements;
            }
            continue;
        }
        let has = |slots: std::ops::Range<usize>| {
            slots.into_iter().all(|i| element.properties.keys().any(|name| slot(name) == Some(i)))
        };
        if !has(0..3) {
            return Err(Error::in_file(path, "vertices need the properties x, y and z"));
        }
        let vertices = Parser::<Vertex>::new()
            .read_payload_for_element(&mut reader, element, &header)
            .map_err(failed)?;
        if let Some(number) =
            vertices.iter().position(|vertex| !vertex.0.iter().all(|value| value.is_finite()))
        {
            return Err(Error::in_file(path, format!("vertex {number} is infinite or NaN")));
        }
        mesh.positions = vertices.iter().map(|vertex| Vec3::from_slice(&vertex.0)).collect();
        let (has_normals, has_uvs) = (has(3..6), has(6..8));
        mesh.normals =
            vertices.iter().filter(|_| has_normals).map(|vertex| Vec3::from_slice(&vertex.0[3..])).collect();
        mesh.uvs =
            vertices.iter().filter(|_| has_uvs).map(|vertex| Vec2::from_slice(&vertex.0[6..])).collect();
    }
    for (number, Face(corners)) in faces.iter().enumerate() {
        let count = mesh.positions.len();
        let Some(corners) =
            corners.as_ref().filter(|corners| corners.iter().all(|&corner| (corner as usize) < count))
        else {
            return Err(Error::in_file(
                path,
                format!("face {number} needs `vertex_indices` from 0 to below {count}"),
            ));
        };
        triangulate(corners, &mesh.positions, &mut mesh.triangles);
    }
    Ok(mesh)
}
