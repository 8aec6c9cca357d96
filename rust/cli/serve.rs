//! The `serve` command.

use super::exit::SUCCESS;
use super::signals::interruptible;
use crate::api;
use crate::error::Result;

pub async fn serve() -> Result<u8> {
    let ended = interruptible(api::serve(std::io::stdin(), std::io::stdout())).await;
    ended.map_or_else(Ok, |served| served.map(|()| SUCCESS))
}
