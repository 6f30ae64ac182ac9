//! Mitsuba's numbers, vectors and transforms.

use glam::DVec3;

use super::xml::Element;
use crate::config::{Error, Located, Node, Point, Result};
use crate::math::{Frame, Vector};

/// The numbers of an attribute, separated by commas, colons or spaces.
pub fn numbers(text: &Located<String>) -> Result<Vec<f64>> {
    let words =
        text.split(|c: char| c == ',' || c == ':' || c.is_whitespace()).filter(|word| !word.is_empty());
    words
        .map(|word| word.parse().map_err(|_| text.origin.error(format!("expected a number, found `{word}`"))))
        .collect()
}

fn number(text: &Located<String>) -> Result<f64> {
    match numbers(text)?[..] {
        [number] => Ok(number),
        _ => Err(text.origin.error("expected one number")),
    }
}

/// Three numbers, or one that stands for all three.
pub fn triple(text: &Located<String>) -> Result<Node> {
    match numbers(text)?[..] {
        [all] => Ok(text.origin.numbers([all; 3])),
        [x, y, z] => Ok(text.origin.numbers([x, y, z])),
        _ => Err(text.origin.error("expected one number or three")),
    }
}

/// A `value`, or any of `x`, `y` and `z`.
fn vector(element: &Element, default: f64) -> Result<Node> {
    element.allow(&["name", "value", "x", "y", "z", "angle"])?;
    if let Some(value) = element.attribute("value") {
        return triple(value);
    }
    let component = |name| element.attribute(name).map_or(Ok(default), number);
    Ok(element.origin.numbers([component("x")?, component("y")?, component("z")?]))
}

/// A property that is not an object, a colour or a spectrum.
pub fn plain(element: &Element) -> Result<Node> {
    let text = || element.allow(&["name", "value"]).and_then(|()| element.required("value"));
    match &*element.tag {
        "float" | "integer" => Ok(text()?.origin.node(number(text()?)?)),
        "string" => Ok(text()?.origin.node(text()?.as_str())),
        "boolean" => {
            let truth = text()?.trim().to_lowercase().parse::<bool>();
            Ok(text()?.origin.node(truth.map_err(|_| element.origin.error("expected `true` or `false`"))?))
        }
        "point" | "vector" => vector(element, 0.0),
        "transform" => {
            Ok(element.origin.node(element.children.iter().map(step).collect::<Result<Vec<_>>>()?))
        }
        tag => Err(element.origin.error(format!("abbe needs a plain value here, and not a <{tag}>"))),
    }
}

fn step(element: &Element) -> Result<Node> {
    let origin = &element.origin;
    let step = match &*element.tag {
        "translate" => ("translate", vector(element, 0.0)?),
        "scale" => ("scale", vector(element, 1.0)?),
        "rotate" => {
            let angle = origin.node(number(element.required("angle")?)?);
            ("rotate", origin.table([("axis", vector(element, 0.0)?), ("angle", angle)]))
        }
        "lookat" => {
            element.allow(&["origin", "target", "up"])?;
            let (position, target) =
                (triple(element.required("origin")?)?, triple(element.required("target")?)?);
            let up = match element.attribute("up") {
                Some(up) => triple(up)?,
                // Mitsuba takes the tangent of the frame around the line of sight.
                None => {
                    let forward =
                        (target.parse::<Point>()?.0 - position.parse::<Point>()?.0).normalize_or(DVec3::Z);
                    origin.numbers(
                        Frame::around(Vector::splat(forward.as_vec3())).tangent.lane(0).as_dvec3().to_array(),
                    )
                }
            };
            ("look_at", origin.table([("position", position), ("target", target), ("up", up)]))
        }
        "matrix" => {
            let entries = match numbers(element.required("value")?)?[..] {
                [a, b, c, d, e, f, g, h, i] => {
                    vec![a, b, c, 0.0, d, e, f, 0.0, g, h, i, 0.0, 0.0, 0.0, 0.0, 1.0]
                }
                ref entries if entries.len() == 16 => entries.to_vec(),
                _ => return Err(origin.error("a matrix has 9 or 16 numbers")),
            };
            (
                "matrix",
                origin.node(
                    entries.chunks(4).map(|row| origin.numbers(row.iter().copied())).collect::<Vec<_>>(),
                ),
            )
        }
        tag => {
            return Err(Error::unknown(
                "transform",
                tag,
                ["translate", "scale", "rotate", "lookat", "matrix"],
            )
            .or_at(origin));
        }
    };
    Ok(origin.table([step]))
}
