//! Wavefront OBJ: writes posed meshes, and reads the faces of a ground.

use std::fmt::{self, Write};

use retarget_core::error::{Error, Result};
use retarget_core::math::Vec3;
use retarget_core::wording::quote;

use crate::text::lines;
use crate::{Part, seal};

/// Reads every face as a fan of triangles. All else is passed over.
pub fn triangles(text: &str) -> Result<Vec<[Vec3; 3]>> {
    let mut vertices = Vec::<Vec3>::new();
    let mut triangles = Vec::new();
    for (index, line) in lines(text).enumerate() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let fault = |what: &str, help: &str| {
            Error::malformed(format!("{} is not {what}", quote(line))).at(format!("line {}", index + 1)).with_help(help)
        };
        match words.next() {
            Some("v") => {
                let mut number = || words.next()?.parse().ok().filter(|number: &f32| number.is_finite());
                let vertex = (|| Some(Vec3::new(number()?, number()?, number()?)))();
                vertices.push(vertex.ok_or_else(|| fault("a vertex", "it needs three numbers"))?);
            }
            Some("f") => {
                // Vertices count from one, or back from the latest.
                let corner = |word: &str| {
                    let number: isize = word.split('/').next()?.parse().ok()?;
                    let index = if number < 0 {
                        vertices.len().checked_add_signed(number)
                    } else {
                        (number as usize).checked_sub(1)
                    };
                    vertices.get(index?).copied()
                };
                let corners = words.map(corner).collect::<Option<Vec<_>>>().filter(|corners| corners.len() >= 3);
                let corners =
                    corners.ok_or_else(|| fault("a face", "it needs three or more of the vertices above it"))?;
                triangles.extend(corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]));
            }
            _ => {}
        }
    }
    Ok(triangles)
}

/// An OBJ file with one object for each part.
pub fn encode(parts: &[Part]) -> Vec<u8> {
    let mut text = format!("# {}\n", seal::BLANK);
    // Writing to a string cannot fail.
    write(parts, &mut text).ok();
    seal::fill(text)
}

fn write(parts: &[Part], text: &mut String) -> fmt::Result {
    // Vertices are numbered from one, through the whole file.
    let mut first = 1;
    for (index, part) in parts.iter().enumerate() {
        writeln!(text, "o {}_{index}", word(part.name))?;
        part.positions.iter().try_for_each(|[x, y, z]| writeln!(text, "v {x} {y} {z}"))?;
        part.normals.iter().try_for_each(|[x, y, z]| writeln!(text, "vn {x} {y} {z}"))?;
        for [a, b, c] in part.triangles.iter().map(|corners| corners.map(|corner| first + corner as usize)) {
            match part.normals {
                [] => writeln!(text, "f {a} {b} {c}")?,
                _ => writeln!(text, "f {a}//{a} {b}//{b} {c}//{c}")?,
            }
        }
        first += part.positions.len();
    }
    Ok(())
}

/// OBJ has no quoting, so a name loses whatever would end it, continue its line or start a comment.
fn word(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '#' | '\\'), "_")
}
