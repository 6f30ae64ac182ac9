//! Veach's five mutations, the manifold perturbation, and one of the wavelengths.

mod bidirectional;
mod caustic;
mod lens;
mod lens_subpath;
mod manifold;
mod multi_chain;
mod wavelength;

pub use bidirectional::Bidirectional;
pub use caustic::Caustic;
pub use lens::Lens;
pub use lens_subpath::LensSubpath;
pub use manifold::Manifold;
pub use multi_chain::MultiChain;
pub use wavelength::Wavelength;

use crate::integrator::metropolis::Steps;

/// How far a perturbation moves its vertex, in sides of the canvas.
fn default_steps() -> Steps {
    Steps::new(0.004, 0.25)
}
