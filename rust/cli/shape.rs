//! The flags that choose between a document and text.

#[derive(clap::Args)]
pub struct Shape {
    /// Write the document to standard output, and all else to standard error
    #[arg(long, conflicts_with = "explain")]
    pub json: bool,
    /// List each rejection with the compiler's words, and each skip with its reason
    #[arg(long)]
    pub explain: bool,
}
