//! Fills a folder with the runtimes that a wheel or an archive brings: `prebuild FOLDER [CORE...]`.
//!
//! Given cores, it makes only their default builds.

use clap::ValueEnum;
use svm_train_host::emulate::{Build, Core, prebuild};

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or(anyhow::anyhow!("usage: prebuild FOLDER [CORE...]"))?;
    let chosen = arguments.map(|name| Core::from_str(&name, true).map(Build::new));
    let mut builds = chosen.collect::<Result<Vec<_>, _>>().map_err(anyhow::Error::msg)?;
    if builds.is_empty() {
        for (for_speed, micromath) in [(false, false), (false, true), (true, false), (true, true)] {
            builds.extend(Core::ALL.map(|core| Build { core, for_speed, micromath }));
        }
    }
    Ok(prebuild(folder.as_ref(), &builds)?)
}
