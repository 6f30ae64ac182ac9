//! The polygons of a Wavefront OBJ file, as one mesh. Groups and materials are not read.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::polygon::triangulate;
use crate::config::{Error, Result, Source};
use crate::geometry::Mesh;

const ABSENT: u32 = u32::MAX;

/// Statements that do not change the surface.
const IGNORED: &[&str] = &[
    "o",
    "g",
    "s",
    "mg",
    "usemtl",
    "mtllib",
    "usemap",
    "maplib",
    "l",
    "p",
    "vp",
    "bevel",
    "c_interp",
    "d_interp",
    "lod",
    "shadow_obj",
    "trace_obj",
];

struct Reader<'a> {
    source: &'a Arc<Source>,
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The numbers of the position, uv and normal of each of the mesh's vertices.
    corners: Vec<[u32; 3]>,
    /// The first vertex made for each position, which most corners share, and any others.
    first_vertices: Vec<u32>,
    other_vertices: HashMap<[u32; 3], u32>,
    mesh: Mesh,
}

pub fn parse(source: &Arc<Source>) -> Result<Mesh> {
    let (positions, uvs, normals, corners, first_vertices, other_vertices, mesh) = Default::default();
    let mut reader =
        Reader { source, positions, uvs, normals, corners, first_vertices, other_vertices, mesh };
    let (mut words, mut polygon) = (Vec::new(), Vec::new());
    for line in source.text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        let content = line.split_once('#').map_or(line, |(content, _)| content).trim_ascii_end();
        words.extend(content.trim_end_matches('\\').split_ascii_whitespace());
        if !content.ends_with('\\') {
            reader.statement(&words, &mut polygon)?;
            words.clear();
        }
    }
    reader.statement(&words, &mut polygon)?;

    let Reader { uvs, normals, corners, mut mesh, .. } = reader;
    if corners.iter().any(|corner| corner[1] != ABSENT) {
        mesh.uvs =
            corners.iter().map(|corner| uvs.get(corner[1] as usize).copied().unwrap_or_default()).collect();
    }
    if corners.iter().any(|corner| corner[2] != ABSENT) {
        mesh.normals = corners
            .iter()
            .map(|corner| normals.get(corner[2] as usize).copied().unwrap_or_default())
            .collect();
    }
    Ok(mesh)
}

impl Reader<'_> {
    fn statement(&mut self, words: &[&str], polygon: &mut Vec<u32>) -> Result<()> {
        let [keyword, arguments @ ..] = words else { return Ok(()) };
        match *keyword {
            "v" => self.positions.push(self.numbers(keyword, arguments, 3)?),
            "vn" => self.normals.push(self.numbers(keyword, arguments, 3)?),
            "vt" => self.uvs.push(self.numbers(keyword, arguments, 1)?.truncate()),
            "f" if arguments.len() < 3 => {
                return Err(self.source.of(keyword).error("a face needs at least 3 corners"));
            }
            "f" => {
                polygon.clear();
                for corner in arguments {
                    polygon.push(self.vertex(corner)?);
                }
                triangulate(polygon, &self.mesh.positions, &mut self.mesh.triangles);
            }
            keyword if IGNORED.contains(&keyword) => {}
            _ => {
                let error = Error::unknown("OBJ statement", keyword, ["v", "vt", "vn", "f"]);
                return Err(error
                    .or_at(&self.source.of(keyword))
                    .help("abbe reads polygons, and not curves or surfaces"));
            }
        }
        Ok(())
    }

    /// The first three numbers, of which `least` must be there. Weights or colours may follow.
    fn numbers(&self, keyword: &str, words: &[&str], least: usize) -> Result<Vec3> {
        if words.len() < least {
            return Err(self.source.of(keyword).error(format!("`{keyword}` needs {least} numbers")));
        }
        let mut numbers = Vec3::ZERO;
        for (i, word) in words.iter().take(3).enumerate() {
            let number = word.parse().ok().filter(|number: &f32| number.is_finite());
            numbers[i] = number.ok_or_else(|| self.source.of(word).error("expected a finite number"))?;
        }
        Ok(numbers)
    }

    /// The mesh's vertex for `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    fn vertex(&mut self, word: &str) -> Result<u32> {
        let mut corner = [ABSENT; 3];
        let counts = [self.positions.len(), self.uvs.len(), self.normals.len()];
        for (i, part) in word.splitn(3, '/').enumerate().filter(|&(i, part)| i == 0 || !part.is_empty()) {
            // Indices count from 1, or from −1 at the latest.
            let index = part
                .parse()
                .ok()
                .map(|index: i64| if index < 0 { index + counts[i] as i64 } else { index - 1 });
            corner[i] = index.filter(|index| (0..counts[i] as i64).contains(index)).ok_or_else(|| {
                let kind = ["v", "vt", "vn"][i];
                self.source
                    .of(word)
                    .error(format!("expected the index of one of the {} `{kind}` lines above", counts[i]))
            })? as u32;
        }
        self.first_vertices.resize(self.positions.len(), ABSENT);
        let (first, fresh) = (&mut self.first_vertices[corner[0] as usize], self.corners.len() as u32);
        if *first == ABSENT {
            *first = fresh;
        }
        let is_first = *first == fresh || self.corners[*first as usize] == corner;
        let vertex = if is_first { *first } else { *self.other_vertices.entry(corner).or_insert(fresh) };
        if vertex == fresh {
            self.corners.push(corner);
            self.mesh.positions.push(self.positions[corner[0] as usize]);
        }
        Ok(vertex)
    }
}
