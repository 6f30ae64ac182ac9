use glam::Vec3A;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Bounds {
    /// The box that contains nothing.
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    /// The least box around some points.
    #[inline]
    pub fn around(points: impl IntoIterator<Item = Vec3A>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    /// The least box around this one and a point.
    #[inline]
    pub fn including(self, point: Vec3A) -> Self {
        self.union(Self { min: point, max: point })
    }

    /// The least box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// What both contain.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Larger by `margin` on every side.
    #[inline]
    pub fn grown(self, margin: Vec3A) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Whether it contains nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// The middle.
    #[inline]
    pub fn centre(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    /// The lengths of the sides; zero if empty.
    #[inline]
    pub fn size(self) -> Vec3A {
        (self.max - self.min).max(Vec3A::ZERO)
    }

    /// Half of the surface area.
    #[inline]
    pub fn half_area(self) -> f32 {
        use glam::Vec3Swizzles;
        let size = self.size();
        size.dot(size.yzx())
    }
}
