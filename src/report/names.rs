//! The names of files, which are safe on any system and in any shell, and the images that get one.

use std::path::Path;

use crate::config::Result;
use crate::experiment::{Outcome, Outputs, Plan};
use crate::render::plain_exr;

/// The most characters that a name takes from one text. Each may need four bytes.
const LONGEST: usize = 48;

/// The letters and digits of a text, with a hyphen for each run of anything else.
pub fn slug(text: &str) -> String {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let (whole, mut bytes) = (words.join("-"), 0);
    let fits = |c: &char| {
        bytes += c.len_utf8();
        bytes <= 2 * LONGEST
    };
    whole.chars().take(LONGEST).take_while(fits).collect()
}

/// Without its folders and its extension, unless the file is only called `scene`.
fn short_name(plan: &Plan, scene: usize) -> String {
    let path = Path::new(&plan.scenes[scene].0);
    let folder = path.parent().and_then(Path::file_name);
    slug(
        &path
            .file_stem()
            .filter(|stem| *stem != "scene")
            .or(folder)
            .unwrap_or(path.as_os_str())
            .to_string_lossy(),
    )
}

/// The number keeps it unique.
pub fn of_scene(plan: &Plan, scene: usize) -> String {
    format!("{:02}-{}", scene + 1, short_name(plan, scene))
}

/// Adds each reference, and the first seed of each case at each budget. The others stay in the store.
pub fn add_images(outcome: &Outcome, outputs: &mut Outputs) -> Result<()> {
    let plan = outcome.plan;
    for (number, reference) in plan.references.iter().enumerate() {
        if let Some(standard) = outcome.standard(number)? {
            let name =
                format!("images/{:03}-{}-reference.exr", number + 1, short_name(plan, reference.scene));
            outputs.add(name, plain_exr(standard.yardstick.picture(), &[], &reference.settings)?);
        }
    }
    for (number, (case, runs)) in (1..).zip(plan.cases.iter().zip(&outcome.runs)) {
        for run in runs.iter().filter(|run| run.job.seed == 1) {
            let (scene, variant) = (short_name(plan, case.scene), slug(&case.variant));
            outputs.add_image(
                format!("images/{number:03}-{scene}-{variant}-{}.exr", run.job.budget),
                &run.stored,
            );
        }
    }
    Ok(())
}
