//! Numbers, vectors and transforms at several moments at once, laid out so that the arithmetic vectorises.
//!
//! All of it is inlined, so that it takes on the instruction set of its caller.

use std::ops::{Add, Div, Mul, Sub};

use crate::math::{Affine, Vec3};

/// How many moments are held at once: as many as fit in an AVX register.
pub(super) const LANES: usize = 8;

#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
pub(super) struct Lanes(pub [f32; LANES]);

#[derive(Debug, Clone, Copy)]
pub(super) struct Vectors {
    pub x: Lanes,
    pub y: Lanes,
    pub z: Lanes,
}

/// Affine transforms, by where they take the axes and the origin.
#[derive(Debug, Clone, Copy)]
pub(super) struct Transforms {
    pub axes: [Vectors; 3],
    pub origin: Vectors,
}

impl Lanes {
    pub const ZERO: Self = Self::all(0.0);

    #[inline(always)]
    pub const fn all(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANES {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    /// `then` in the lanes where this is less than `limit`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self::from_fn(|lane| {
            let (then, otherwise) = (then.0[lane], otherwise.0[lane]);
            if self.0[lane] < limit.0[lane] { then } else { otherwise }
        })
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        other.if_below(self, other, self)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.if_below(other, other, self)
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::from_fn(|lane| self.0[lane].sqrt())
    }

    #[inline(always)]
    pub fn any_below(self, limit: Self) -> bool {
        (0..LANES).fold(false, |any, lane| any | (self.0[lane] < limit.0[lane]))
    }

    /// In each lane, the value of the next one. The last keeps its own.
    #[inline(always)]
    pub fn next(self) -> Self {
        Self::from_fn(|lane| self.0[(lane + 1).min(LANES - 1)])
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }

        impl $operator<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::all(other))
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl Vectors {
    pub const ZERO: Self = Self::new(Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);

    #[inline(always)]
    pub const fn new(x: Lanes, y: Lanes, z: Lanes) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn all([x, y, z]: [f32; 3]) -> Self {
        Self::new(Lanes::all(x), Lanes::all(y), Lanes::all(z))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.0[lane], self.y.0[lane], self.z.0[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, vector: Vec3) {
        [self.x.0[lane], self.y.0[lane], self.z.0[lane]] = vector.into();
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The vectors scaled to unit length. A zero vector stays zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * (Lanes::all(1.0) / self.dot(self).sqrt().max(Lanes::all(f32::MIN_POSITIVE)))
    }
}

impl Add for Vectors {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vectors {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<Lanes> for Vectors {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Lanes) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Transforms {
    pub fn all(affine: Affine) -> Self {
        let axes = [0, 1, 2].map(|axis| Vectors::all(affine.linear.column(axis).into()));
        Self { axes, origin: Vectors::all(affine.translation.into()) }
    }

    /// A scale, a rotation by quaternions of any length, then a translation.
    #[inline(always)]
    pub fn new(translation: Vectors, [x, y, z, w]: [Lanes; 4], scale: Vectors) -> Self {
        let one = Lanes::all(1.0);
        let double = Lanes::all(2.0) / (x * x + y * y + z * z + w * w);
        let dx = x * double;
        let dy = y * double;
        let dz = z * double;
        let axes = [
            Vectors::new(one - y * dy - z * dz, x * dy + w * dz, x * dz - w * dy) * scale.x,
            Vectors::new(x * dy - w * dz, one - x * dx - z * dz, y * dz + w * dx) * scale.y,
            Vectors::new(x * dz + w * dy, y * dz - w * dx, one - x * dx - y * dy) * scale.z,
        ];
        Self { axes, origin: translation }
    }

    #[inline(always)]
    pub fn vector(&self, vector: Vectors) -> Vectors {
        self.axes[0] * vector.x + self.axes[1] * vector.y + self.axes[2] * vector.z
    }

    /// Applies the inverse to a point. The transform must have no scale.
    #[inline(always)]
    pub fn back(&self, point: Vectors) -> Vectors {
        let offset = point - self.origin;
        Vectors::new(self.axes[0].dot(offset), self.axes[1].dot(offset), self.axes[2].dot(offset))
    }

    /// The transform that applies `inner`, and then this one.
    #[inline(always)]
    pub fn after(&self, inner: &Self) -> Self {
        let axes = [self.vector(inner.axes[0]), self.vector(inner.axes[1]), self.vector(inner.axes[2])];
        Self { axes, origin: self.vector(inner.origin) + self.origin }
    }
}
