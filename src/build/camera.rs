use glam::{DAffine3, DVec2, DVec3};

use super::lights::rotation;
use crate::camera::{Camera, ThinLens};
use crate::config::scene::{CameraDescription, CameraKind, FovAxis};
use crate::config::{Error, Result, Transform};
use crate::geometry::Geometry;
use crate::math::Placement;

const DEFAULT_FOV: f64 = 40.0;

pub fn camera(
    description: &CameraDescription,
    resolution: [u32; 2],
    geometry: &Geometry,
) -> Result<Box<dyn Camera>> {
    let view = view(description, resolution)?;
    let (position, target) = match (description.position, description.look_at, &description.transform) {
        (Some(position), Some(target), _) => (position.0, target.0),
        (None, None, Some(_)) => (DVec3::ZERO, DVec3::Z),
        (None, None, None) => framing(geometry, view),
        _ => return Err(Error::new("a camera takes both `position` and `look_at`, or neither")),
    };
    let mut to_world =
        Transform::look_at(position, target, description.up.map(|up| up.0)).map_err(Error::new)?;
    if let Some(transform) = &description.transform {
        let position = transform.0.transform_point3(position);
        to_world = DAffine3::from_mat3_translation(
            rotation(transform).map_err(|error| error.or_at(&transform.origin))? * to_world.matrix3,
            position,
        );
    }

    let aperture_radius = match (description.kind, description.aperture_radius, description.focus) {
        (CameraKind::ThinLens, _, None)
            if description.look_at.is_none() && description.transform.is_some() =>
        {
            return Err(Error::new("a thin lens without `look_at` needs `focus`"));
        }
        (CameraKind::ThinLens, Some(radius), _) => radius.0 as f32,
        (CameraKind::ThinLens, None, _) => return Err(Error::new("a thin lens needs `aperture_radius`")),
        (CameraKind::Perspective, None, None) => 0.0,
        _ => {
            return Err(Error::new("a perspective camera has no aperture and no focus")
                .help("set `type = \"thin-lens\"`"));
        }
    };
    let clip = [
        description.near.map_or(0.0, |near| near.0 as f32),
        description.far.map_or(f32::INFINITY, |far| far.0 as f32),
    ];
    if clip[0] >= clip[1] {
        return Err(Error::new("`near` must be less than `far`"));
    }
    Ok(Box::new(ThinLens {
        placement: Placement::new(Transform::checked(to_world).map_err(Error::new)?.0),
        view: view.as_vec2(),
        aperture_radius,
        focus: description.focus.map_or(position.distance(target), |focus| focus.0) as f32,
        clip,
    }))
}

/// Where the camera is, unless that depends on the shapes.
pub fn position(description: &CameraDescription) -> Option<DVec3> {
    let own = description.position.map(|position| position.0);
    description
        .transform
        .as_ref()
        .map(|transform| transform.0.transform_point3(own.unwrap_or_default()))
        .or(own)
}

/// The width and height of the view at distance 1.
fn view(description: &CameraDescription, [width, height]: [u32; 2]) -> Result<DVec2> {
    if let Some(fov) = description.fov.as_ref().filter(|fov| fov.0 >= 180.0) {
        return Err(fov.origin.error("the field of view must be under 180°"));
    }
    let size = DVec2::new(width.into(), height.into());
    let spanned = match description.fov_axis {
        FovAxis::X => size.x,
        FovAxis::Y => size.y,
        FovAxis::Diagonal => size.length(),
        FovAxis::Smaller => size.min_element(),
        FovAxis::Larger => size.max_element(),
    };
    Ok(size / spanned
        * 2.0
        * libm::tan(description.fov.as_ref().map_or(DEFAULT_FOV, |fov| fov.0).to_radians() / 2.0))
}

/// A position and a target from which everything is in view, from the front and a little above.
fn framing(geometry: &Geometry, view: DVec2) -> (DVec3, DVec3) {
    let bounds = geometry.bounds();
    let (centre, radius) = if bounds.is_empty() {
        (DVec3::ZERO, 1.0)
    } else {
        (bounds.centre().as_dvec3(), f64::from(bounds.size().length()) / 2.0)
    };
    let tan = view.min_element() / 2.0;
    (
        centre + DVec3::new(0.3, 0.3, 1.0).normalize() * radius.max(1e-9) * (1.0 + tan * tan).sqrt() / tan,
        centre,
    )
}
