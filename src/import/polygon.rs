use glam::{DVec3, Vec3};

/// Appends the triangles of a polygon, given by the numbers of its corners, with its winding.
pub fn triangulate(corners: &[u32], positions: &[Vec3], triangles: &mut Vec<[u32; 3]>) {
    let fan = corners.windows(2).skip(1).map(|pair| [corners[0], pair[0], pair[1]]);
    if corners.len() <= 3 {
        return triangles.extend(fan);
    }
    let point = |corner: u32| positions[corner as usize].as_dvec3();
    let across = |[a, b, c]: [u32; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let normal: DVec3 = fan.clone().map(across).sum();
    // A fan covers the polygon unless one of its triangles is turned over.
    if fan.clone().all(|triangle| across(triangle).dot(normal) >= 0.0) {
        return triangles.extend(fan);
    }
    let (u, v) = normal.normalize().any_orthonormal_pair();
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(
        corners.iter().map(|&corner| [point(corner).dot(u), point(corner).dot(v)]),
        &[],
        &mut ears,
    );
    triangles.extend(ears.chunks_exact(3).map(|ear| {
        let [a, b, c] = [0, 1, 2].map(|i| corners[ear[i] as usize]);
        if across([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    }));
}
