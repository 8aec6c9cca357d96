//! Tells why each process was started and why each verdict was reached, if the user asks.

use tracing::Level;

use crate::error::{Code, Error, Result};

const VARIABLE: &str = "GO_MUTANTS_LOG";

pub fn start() -> Result<()> {
    match std::env::var(VARIABLE).unwrap_or_default().as_str() {
        "" | "off" => {}
        "debug" => {
            let format =
                tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_target(false).with_level(false);
            format.with_timer(tracing_subscriber::fmt::time::uptime()).with_writer(std::io::stderr).init();
        }
        other => {
            return Err(Error::new(
                Code::Usage,
                format!("{VARIABLE} is {other:?}"),
                "set it to `debug`, or unset it",
            ));
        }
    }
    Ok(())
}

pub fn is_on() -> bool {
    tracing::enabled!(Level::DEBUG)
}
