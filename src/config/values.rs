//! Values that check themselves as they are read.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use serde::{Deserialize, Deserializer};

use super::{Node, Value};
use crate::geometry::MAX_COORDINATE;
use crate::math::Finite;

/// Three finite numbers.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "[Finite; 3]")]
pub struct Point(pub DVec3);

impl From<[Finite; 3]> for Point {
    fn from(numbers: [Finite; 3]) -> Self {
        Self(numbers.map(|number| number.0).into())
    }
}

/// `N` values, written as a list or, if they are the same, as one.
#[derive(Clone, Copy, Debug)]
pub struct OneOr<T, const N: usize>(pub [T; N]);

impl<'de, T: Copy + TryFrom<f64, Error = String>, const N: usize> Deserialize<'de> for OneOr<T, N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Node::deserialize(deserializer)?;
        let numbers = if matches!(node.value, Value::List(_)) {
            node.parse()
        } else {
            node.parse().map(|one| vec![one; N])
        };
        let expected = || format!("expected a number, or a list of {N}");
        let values = numbers
            .map_err(|_| expected())
            .and_then(|numbers: Vec<f64>| numbers.into_iter().map(T::try_from).collect());
        values
            .and_then(|values: Vec<T>| values.try_into().map_err(|_| expected()))
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

/// An invertible affine map, written as a list of steps that apply in order.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<Step>")]
pub struct Transform(pub DAffine3);

#[derive(Deserialize)]
#[serde(try_from = "WrittenStep")]
struct Step(DAffine3);

#[derive(Deserialize)]
#[serde(rename = "$one-key", rename_all = "snake_case", deny_unknown_fields)]
enum WrittenStep {
    Translate(Point),
    Scale(OneOr<Finite, 3>),
    Rotate {
        axis: Point,
        angle: Finite,
    },
    /// Row by row.
    Matrix([[Finite; 4]; 4]),
    LookAt {
        position: Point,
        target: Point,
        up: Option<Point>,
    },
}

impl TryFrom<WrittenStep> for Step {
    type Error = &'static str;
    fn try_from(step: WrittenStep) -> Result<Self, Self::Error> {
        let map = match step {
            WrittenStep::Translate(by) => DAffine3::from_translation(by.0),
            WrittenStep::Scale(by) => DAffine3::from_scale(Point::from(by.0).0),
            WrittenStep::Rotate { axis, angle } => DAffine3::from_axis_angle(
                axis.0.try_normalize().ok_or("the axis has no length")?,
                angle.0.to_radians(),
            ),
            WrittenStep::Matrix(rows) => {
                let matrix =
                    DMat4::from_cols_array_2d(&rows.map(|row| row.map(|number| number.0))).transpose();
                if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-6) {
                    return Err("the last row of a matrix must be 0, 0, 0, 1");
                }
                DAffine3::from_mat4(matrix)
            }
            WrittenStep::LookAt { position, target, up } => {
                Transform::look_at(position.0, target.0, up.map(|up| up.0))?
            }
        };
        Ok(Self(map))
    }
}

impl TryFrom<Vec<Step>> for Transform {
    type Error = &'static str;
    fn try_from(steps: Vec<Step>) -> Result<Self, Self::Error> {
        Self::checked(steps.iter().fold(DAffine3::IDENTITY, |earlier, step| step.0 * earlier))
    }
}

impl Transform {
    /// Refuses a map that flattens space, or that `f32` cannot follow there and back.
    pub fn checked(map: DAffine3) -> Result<Self, &'static str> {
        let within =
            |matrix: DMat3, limit: f32| matrix.to_cols_array().iter().all(|x| x.abs() <= f64::from(limit));
        if !within(map.matrix3, MAX_COORDINATE)
            || map.translation.abs().max_element() > f64::from(MAX_COORDINATE)
        {
            return Err("this reaches beyond 1e9, the greatest coordinate");
        }
        if !within(map.matrix3.inverse(), 1e3 * MAX_COORDINATE) {
            return Err("this transform is singular: it flattens space");
        }
        Ok(Self(map))
    }

    /// The map that puts the origin at `position`, with +z towards `target` and +y as near to `up` as
    /// it can be. By default that is +y, or for a vertical view −z.
    pub fn look_at(position: DVec3, target: DVec3, up: Option<DVec3>) -> Result<DAffine3, &'static str> {
        let forward =
            (target - position).try_normalize().ok_or("the position and the target are the same point")?;
        let up = up.unwrap_or(if forward.x == 0.0 && forward.z == 0.0 { DVec3::NEG_Z } else { DVec3::Y });
        let left = up.cross(forward).try_normalize().ok_or("`up` must not lie along the line of sight")?;
        Ok(DAffine3::from_cols(left, forward.cross(left), forward, position))
    }
}
