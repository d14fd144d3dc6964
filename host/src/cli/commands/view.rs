//! `view`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use ambler_viewer::{Server, build_viewer_router};
use clap::Args;
use log::info;

use crate::cli::console::print_line;
use crate::cli::error::Result;
use crate::cli::evaluator_args::EvaluatorArgs;

#[derive(Args)]
pub struct ViewArgs {
    /// The directory of a run or a study
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    #[command(flatten)]
    server_args: ServerArgs,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

#[derive(Args)]
pub struct ServerArgs {
    /// The page's port [default: a free one]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Print the page's address, but start no browser
    #[arg(long)]
    no_open: bool,
}

pub fn serve_viewer(
    ViewArgs { directory, server_args, evaluator_args }: ViewArgs,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    evaluator_args.run(|_| {
        // The server's threads answer the requests, and use the global pool for parallel work.
        rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build_global().ok();
        let (router, server) = (build_viewer_router(&directory)?, Server::bind(None, server_args.port)?);
        publish_url(&server, &server_args, output)?;
        info!("Showing {} at that address. Ctrl-C ends it.", directory.display());
        Ok(server.serve(router)?)
    })
}

/// Prints the page's address and, for a person at a desktop, opens it.
pub fn publish_url(server: &Server, server_args: &ServerArgs, output: &mut dyn Write) -> Result<()> {
    let url = server.url();
    print_line(output, &url)?;
    // Without a desktop, the system would start a text browser, which cannot show the page.
    let has_desktop = cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    if !server_args.no_open && has_desktop && io::stdout().is_terminal() {
        std::thread::spawn(move || webbrowser::open(&url));
    }
    Ok(())
}
