use super::plan::ReferenceSource;
use super::{Case, PixelVariance, Plan, Store, Worker, Yardstick, store};
use crate::build::{Registry, Setup};
use crate::config::Result;
use crate::film::Picture;
use crate::import::Assets;
use crate::render::Budget;

/// The seeds of a reference's two halves. No run has them.
const SEEDS: [u64; 2] = [1 << 40, (1 << 40) + 1];

/// The image that a case should converge to.
pub struct Reference {
    pub yardstick: Yardstick,
    /// Its own relative variance, which is part of every error measured against it. Unknown for a file.
    pub floor: Option<f64>,
}

impl Reference {
    pub(super) fn new(
        plan: &Plan,
        case: &Case,
        store: &Store,
        registry: &Registry,
        assets: &Assets,
        worker: &mut Worker,
    ) -> Result<Self> {
        let (description, spp) = match &plan.references[case.reference] {
            ReferenceSource::File(file) => {
                return Ok(Self {
                    yardstick: Yardstick::new(assets.picture(&file.origin.resolve(file))?.0),
                    floor: None,
                });
            }
            ReferenceSource::Render { description, spp } => (description, *spp),
        };
        let mut setup = Setup::new(description.clone(), registry, assets)?;
        if setup.scene.has_delta_caustics()
            && description.get("integrator").is_none_or(|keys| keys.get("type").is_none())
        {
            let (mut description, origin) = (description.clone(), &description.origin);
            description.set("integrator.type", origin, origin.node("vcm"))?;
            setup = Setup::new(description, registry, assets)?;
        }
        // The difference between two independent halves tells how noisy their mean is.
        let label = format!("{}: reference", case.scene);
        let mut halves = PixelVariance::default();
        let mut rendered = worker.render(&label, &setup, Budget::Samples(spp / 2), SEEDS[0])?;
        halves.add(&rendered.picture);
        halves.add(&worker.render(&label, &setup, Budget::Samples(spp / 2), SEEDS[1])?.picture);
        (rendered.picture.pixels, rendered.progress.spp) = (halves.mean(), spp);
        rendered.layers.clear();
        store.write_image(
            &store::image_name(case.reference + 1, &label, Budget::Samples(spp)),
            &rendered,
            &setup,
        )?;
        let yardstick = Yardstick::new(rendered.picture);
        Ok(Self { floor: yardstick.relative_variance(&halves).map(|variance| variance / 2.0), yardstick })
    }

    /// The middle of a picture, exposed as the reference is.
    pub fn thumbnail(&self, picture: &Picture) -> Picture {
        super::middle(picture, self.yardstick.exposure() as f32)
    }
}
