//! `--param NAME=VALUE`.

use clap::Args;
use millrace_model::Parameters;

#[derive(Args)]
pub struct ParameterArgs {
    /// Override one of the pipeline's parameters; can be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    values: Vec<(String, String)>,
}

impl ParameterArgs {
    pub fn values(&self) -> Parameters {
        self.values.iter().cloned().collect()
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
