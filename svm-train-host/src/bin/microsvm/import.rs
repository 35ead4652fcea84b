//! `microsvm import`

#[derive(clap::Args)]
pub struct ImportArguments {}

pub fn run(_: &ImportArguments, _: &mut crate::terminal::Output) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
