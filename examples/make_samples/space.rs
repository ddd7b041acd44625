//! Vectors, rotations in degrees, and mirroring. Y is up, Z is forward and X is the figure's left.

pub type Vector = nalgebra::Vector3<f64>;
pub type Rotation = nalgebra::UnitQuaternion<f64>;

pub const fn vector(x: f64, y: f64, z: f64) -> Vector {
    Vector::new(x, y, z)
}

/// About X: leans a trunk forward, points a foot down.
pub fn pitch(degrees: f64) -> Rotation {
    Rotation::from_axis_angle(&Vector::x_axis(), degrees.to_radians())
}

/// About Y: turns to the left.
pub fn yaw(degrees: f64) -> Rotation {
    Rotation::from_axis_angle(&Vector::y_axis(), degrees.to_radians())
}

/// About Z: raises the left side.
pub fn roll(degrees: f64) -> Rotation {
    Rotation::from_axis_angle(&Vector::z_axis(), degrees.to_radians())
}

/// Turns the first of `from` onto the first of `to` exactly, and the second onto the second as nearly as it can.
pub fn aim(from: [Vector; 2], to: [Vector; 2]) -> Rotation {
    Rotation::face_towards(&to[0], &to[1]) * Rotation::face_towards(&from[0], &from[1]).inverse()
}

/// Limbs are described once, for the left, and mirrored for the right.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

pub const SIDES: [Side; 2] = [Side::Left, Side::Right];

impl Side {
    pub fn pick<T>(self, left: T, right: T) -> T {
        if self == Side::Left { left } else { right }
    }

    pub fn sign(self) -> f64 {
        self.pick(1.0, -1.0)
    }

    pub fn vector(self, left: Vector) -> Vector {
        vector(self.sign() * left.x, left.y, left.z)
    }

    pub fn rotation(self, left: Rotation) -> Rotation {
        self.pick(left, Rotation::new_unchecked(nalgebra::Quaternion::new(left.w, left.i, -left.j, -left.k)))
    }
}
