//! `microsvm record`

#[derive(clap::Args)]
pub struct RecordArguments {}

pub fn run(_: &RecordArguments, _: &mut crate::terminal::Output) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
