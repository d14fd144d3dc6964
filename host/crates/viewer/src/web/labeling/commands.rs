//! The judges' commands, and their effect on a session.

use ambler_search::breed::Selection;
use ambler_search::config::{Palette, Settings, Value};
use ambler_store::StoreError;
use ambler_store::breeding::{CandidateFilter, Session, Verdict, read_breeding};
use serde::{Deserialize, Serialize};

use super::view::View;
use crate::error::{Result, ViewerError};

/// The number of generations by which [`Action::More`] extends a finished run.
const EXTENSION_GENERATIONS: u64 = 25;

#[derive(Deserialize)]
pub struct Command {
    /// The run and the page that the browser tab displayed, as [`View`] identifies them.
    run: String,
    page_key: String,
    #[serde(flatten)]
    author: Author,
    #[serde(flatten)]
    action: Action,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Author {
    name: String,
    /// A random ID, by which a browser tab recognises its own commands.
    tab: String,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
enum Action {
    Tick { generation: u64, id: String, is_ticked: bool },
    AlwaysAsk { is_enabled: bool },
    Ask,
    // The remaining actions are ignored if the page has changed since the tab displayed it.
    Pick { selection: Selection },
    Undo,
    Redo,
    More,
    Configure { size: [u32; 3], symmetry: String, palette: String },
}

/// The state of the page's controls, which all tabs share and which lasts as long as the process.
#[derive(Default)]
pub struct Controls {
    pub always_asks: bool,
    /// The last command that replaced the page, as the page's script names it.
    pub last_change: Option<(&'static str, Author)>,
    /// The verdicts that were undone, with their generations. The earliest generation is last.
    undone: Vec<(u64, Verdict)>,
}

impl Controls {
    fn is_at_undone_generation(&self, session: &Session) -> bool {
        self.undone.last().is_some_and(|(generation, _)| *generation == session.breeding().generation_count())
    }

    pub fn can_redo(&self, session: &Session) -> bool {
        session.is_awaiting_picks() && self.is_at_undone_generation(session)
    }

    /// Whether the generation that `session` breeds next must get a page.
    pub fn needs_page(&self, session: &Session) -> bool {
        self.always_asks || self.is_at_undone_generation(session)
    }

    /// Applies a command to `session` and saves it. Returns `false` if the command is stale or does not apply.
    pub fn apply_command(
        &mut self,
        Command { run, page_key, author, action }: Command,
        session: &mut Session,
        view: &View,
        force_page: &mut bool,
    ) -> Result<bool> {
        if run != view.run_id {
            return Err(ViewerError::BadRequest("another run now answers at this address".into()));
        }
        let generation_count = session.breeding().generation_count();
        let change = match action {
            Action::Tick { generation, id, is_ticked } => {
                let Some(artifact) = view.find_shown(generation, &id) else { return Ok(false) };
                return Ok(session.set_tick(generation, artifact, &author.name, is_ticked).map(|()| true)?);
            }
            Action::AlwaysAsk { is_enabled } => {
                (self.always_asks, *force_page) = (is_enabled, false);
                return Ok(true);
            }
            Action::Ask => {
                session.is_finished().then(|| session.set_generations(generation_count + 1)).transpose()?;
                *force_page = !session.is_awaiting_picks();
                return Ok(true);
            }
            _ if page_key != view.page_key => return Ok(false),
            Action::Pick { mut selection } => {
                selection.picks.extend(view.ticked_positions.iter().copied().chain(selection.focus));
                let needs_extension = selection.focus.is_some() && generation_count + 1 == session.config().generations;
                session.submit_picks(&author.name, selection, false)?;
                needs_extension.then(|| session.set_generations(generation_count + 2)).transpose()?;
                self.undone.clear();
                "submitted"
            }
            Action::Undo => {
                let mut run = read_breeding(&session.header().directory, CandidateFilter::Favourites)?;
                session.undo()?;
                self.undone.extend(run.verdicts.pop_last());
                "undone"
            }
            Action::Redo => {
                let can_redo = self.can_redo(session);
                let Some((_, verdict)) = self.undone.pop_if(|_| can_redo) else { return Ok(false) };
                session.submit_picks(&verdict.name, verdict.selection, false)?;
                "redone"
            }
            Action::More if session.is_finished() => {
                session.set_generations(generation_count + EXTENSION_GENERATIONS)?;
                "extended"
            }
            Action::More => return Ok(false),
            Action::Configure { size, symmetry, palette } => {
                let mut config = session.config().clone();
                [config.structure.width, config.structure.height, config.structure.depth] = size.map(u64::from);
                // A list of blocks that is no named palette has an empty name, and stays.
                config.structure.blocks = palette.parse().map_or(config.structure.blocks, Palette::list_blocks);
                config.set("structure.symmetry", &Value::Text(symmetry)).map_err(StoreError::from)?;
                session.restart(config)?;
                self.undone.clear();
                "configured"
            }
        };
        self.last_change = Some((change, author));
        Ok(true)
    }
}
