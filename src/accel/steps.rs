/// What traversal visits, summed over some rays. A step that rays take together counts for each of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps {
    /// Inner nodes, those of instances included.
    pub nodes: u64,
    /// Leaves of triangles. A quadric or an instance is neither a node nor a leaf.
    pub leaves: u64,
}

impl std::ops::AddAssign for Steps {
    fn add_assign(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.leaves += other.leaves;
    }
}
