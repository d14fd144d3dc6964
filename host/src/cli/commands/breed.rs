//! `breed`, and `resume` of a breeding run.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ambler_search::breed::{CreatureGenotype, Generation, Judge};
use ambler_search::config::{BreedConfig, Kind, Palette, Settings};
use ambler_store::breeding::{CandidateFilter, Session, read_breeding};
use ambler_store::files::create_numbered_directory;
use ambler_store::input::read_config_file;
use ambler_store::run::read_run;
use ambler_viewer::text::{NO_TASTE, format_breeding_summary, format_count};
use clap::Args;
use log::{info, warn};

use crate::breeding::{LabelSource, ProgramJudge, run_breeding};
use crate::cli::console::{build_enum_parser, escape_path, parse_number, print_line};
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::settings::SettingSources;
use crate::cli::signals::{exit_after_stop, stop_on_signals};

#[derive(Args)]
pub struct BreedArgs {
    /// What to breed
    #[arg(value_parser = build_enum_parser::<Kind>())]
    kind: Kind,
    /// The run's directory [default: the first free one of runs/1, runs/2, …]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// For creatures: start from the elites of this MAP-Elites run, in its world
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Decides every random choice [default: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<String>,
    /// How many generations to judge [default: 100]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    generations: Option<String>,
    /// For structures: the width, height and depth in blocks, or one number for all three [default: 9]
    #[arg(long, value_name = "WxHxD", value_parser = parse_size)]
    size: Option<[String; 3]>,
    /// For structures: any, none, mirror, two-mirrors or quarter-turn [default: any, which lets it evolve]
    #[arg(long, value_name = "NAME")]
    symmetry: Option<String>,
    /// For structures: the blocks to build with; --set structure.blocks=air,… takes any others [default: castle]
    #[arg(long, value_name = "NAME", value_parser = build_enum_parser::<Palette>())]
    palette: Option<Palette>,
    /// Print the settings as TOML, each with its meaning and range, and breed nothing
    #[arg(long)]
    print_config: bool,
    #[command(flatten)]
    sources: SettingSources,
    #[command(flatten)]
    judge_args: JudgeArgs,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Judging a breeding run")]
pub struct JudgeArgs {
    /// A program that judges in place of a person: it reads a JSON line for each page, and prints a list of positions
    #[arg(long, value_name = "COMMAND")]
    judge: Option<String>,
    /// The program's time limit for each page
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = |text: &str| parse_number(text, 0.1, 1e7))]
    judge_timeout: f64,
    /// Open the page, although a program has judged so far
    #[arg(long, conflicts_with = "judge")]
    page: bool,
    /// Ask about the next generation, also if the estimator would judge it
    #[arg(long)]
    ask: bool,
    #[cfg(feature = "viewer")]
    #[command(flatten)]
    server_args: super::view::ServerArgs,
    /// Let others judge too: listen on this address of this machine, for those with the secret link
    #[cfg(feature = "viewer")]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "judge")]
    share: Option<std::net::IpAddr>,
    /// Also build each page in the EvoCraft world of this server
    #[cfg(feature = "evocraft")]
    #[arg(long, value_name = "HOST:PORT")]
    evocraft: Option<String>,
    /// The lowest, north-western corner of the area in that world
    #[cfg(feature = "evocraft")]
    #[arg(long, value_name = "X,Y,Z", default_value = "0,4,0", allow_hyphen_values = true, requires = "evocraft")]
    evocraft_at: crate::breeding::evocraft::Position,
}

impl JudgeArgs {
    pub fn has_any_flag(&self) -> bool {
        self.judge.is_some() || self.page || self.ask
    }
}

/// Splits a size into its three sides. The settings check their ranges.
fn parse_size(text: &str) -> Result<[String; 3], &'static str> {
    match text.split(['x', 'X', '×', ',']).collect::<Vec<_>>()[..] {
        [side] => Ok([side; 3].map(String::from)),
        [width, height, depth] => Ok([width, height, depth].map(String::from)),
        _ => Err("expected one number or three, as in 9x12x9"),
    }
}

pub fn start_breeding(
    BreedArgs {
        kind,
        out,
        from,
        seed,
        generations,
        size,
        symmetry,
        palette,
        print_config,
        sources,
        judge_args,
        evaluator_args,
    }: BreedArgs,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    let (mut config, mut initial_population) = (BreedConfig::new(sources.preset.unwrap_or_default(), kind), Vec::new());
    if kind == Kind::Creatures && (size.is_some() || symmetry.is_some() || palette.is_some()) {
        return Err(Error::Usage("--size, --symmetry and --palette are for structures".into()));
    }
    if let Some(directory) = &from {
        if kind == Kind::Structures {
            return Err(Error::usage("--from", "this is for creatures"));
        }
        let run = read_run(directory)?;
        config.world = run.config.world.clone();
        initial_population =
            run.archives().map.elites().filter_map(|(_, elite)| CreatureGenotype::from_solution(elite)).collect();
        if initial_population.is_empty() {
            let message = "expected a run with elites whose terrains networks have drawn";
            return Err(Error::usage(directory.display(), message));
        }
    }
    sources.config.as_deref().map_or(Ok(()), |file| read_config_file(file, |text| config.apply_toml(text)))?;
    let [width, height, depth] = size.map_or_default(|sides| sides.map(Some));
    let flags = [
        ("seed", &seed),
        ("generations", &generations),
        ("structure.width", &width),
        ("structure.height", &height),
        ("structure.depth", &depth),
        ("structure.symmetry", &symmetry),
        ("structure.blocks", &palette.map(|palette| palette.list_blocks().join(","))),
    ];
    sources.list_changes(config.clone(), &flags)?.iter().try_for_each(|(key, value)| config.set(key, value))?;
    config.structure.normalize_air();
    config.check(kind)?;
    if print_config {
        return Ok(output.write_all(config.to_toml(true).as_bytes())?);
    }
    let frontends = Frontends::open(&judge_args, kind, &config)?;
    let session = Session::create(&out.map_or_else(create_numbered_directory, Ok)?, kind, config, initial_population)?;
    drive_breeding(session, &judge_args, frontends, &evaluator_args, output)
}

pub fn resume_breeding(
    directory: &Path,
    total: Option<u64>,
    judge_args: &JudgeArgs,
    evaluator_args: &EvaluatorArgs,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    let mut session = Session::resume(directory)?;
    let is_done = total.unwrap_or(session.config().generations) <= session.breeding().generation_count();
    if let Some(program) = session.header().program.as_ref().filter(|_| judge_args.judge.is_none() && !judge_args.page)
    {
        if is_done && total.is_none() {
            return print_summary(&session, output);
        }
        let message = format!(
            "the program {program:?} has judged this run so far. Give its command again with --judge, or judge the run yourself with --page"
        );
        return Err(Error::usage(directory.display(), message));
    }
    let frontends = Frontends::open(judge_args, session.header().kind, session.config())?;
    total.map_or(Ok(()), |total| session.set_generations(total))?;
    drive_breeding(session, judge_args, frontends, evaluator_args, output)
}

/// The server and the EvoCraft connection. They are opened first, so that a failure creates no run directory.
struct Frontends {
    #[cfg(feature = "viewer")]
    server: Option<ambler_viewer::Server>,
    #[cfg(feature = "evocraft")]
    evocraft: Option<crate::breeding::evocraft::EvoCraftClient>,
}

impl Frontends {
    #[cfg_attr(not(feature = "evocraft"), expect(unused_variables, reason = "only EvoCraft needs them"))]
    fn open(judge_args: &JudgeArgs, kind: Kind, config: &BreedConfig) -> Result<Self> {
        if cfg!(not(feature = "viewer")) && judge_args.judge.is_none() {
            return Err(Error::Usage("this build has no pages, so it needs a --judge".into()));
        }
        Ok(Self {
            #[cfg(feature = "viewer")]
            server: judge_args
                .judge
                .is_none()
                .then(|| ambler_viewer::Server::bind(judge_args.share, judge_args.server_args.port))
                .transpose()?,
            #[cfg(feature = "evocraft")]
            evocraft: judge_args
                .evocraft
                .as_ref()
                .map(|address| {
                    crate::breeding::evocraft::EvoCraftClient::connect(address, judge_args.evocraft_at, kind, config)
                })
                .transpose()?,
        })
    }
}

/// Logs the picks and the estimator's accuracy for a generation that got a page.
fn log_generation(session: &Session, generation: &Generation, had_no_taste: &mut bool) {
    if generation.judge != Judge::Person {
        return;
    }
    let (liked, shown) = (generation.labels.iter().filter(|verdict| verdict.1).count(), generation.labels.len());
    let accuracy = generation.metrics.map_or_default(|metrics| {
        format!("; the estimator is {:.0}% right on unseen labels", 100.0 * metrics.test.accuracy)
    });
    let handover = if session.breeding().is_estimator_active() { ", and takes over" } else { "" };
    info!("generation {}: {liked} of {shown} picked{accuracy}{handover}", generation.number);
    if generation.has_concept_drift {
        warn!("these picks contradict the earlier ones, so the estimator learns anew from here");
    }
    let has_no_taste = session.breeding().has_failed_to_learn(session.config());
    if !std::mem::replace(had_no_taste, has_no_taste) && has_no_taste {
        warn!("{NO_TASTE}");
    }
}

#[cfg_attr(not(feature = "evocraft"), expect(unused_mut, unused_variables, reason = "only EvoCraft needs them"))]
fn drive_breeding(
    mut session: Session,
    judge_args: &JudgeArgs,
    mut frontends: Frontends,
    evaluator_args: &EvaluatorArgs,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    let (stop, mut had_no_taste) = (stop_on_signals()?, false);
    let judge = judge_args.judge.as_ref();
    let judge_flag = judge.map_or_default(|command| format!(" --judge {}", shell_escape::escape(command.into())));
    let resume_command = format!("ambler resume {}{judge_flag}", escape_path(&session.header().directory));
    let stop_message = format!("Breeding has stopped. Every pick is saved. Continue with: {resume_command}");
    exit_after_stop(stop.clone(), stop_message)?;
    let mut observe = |session: &Session, generation: Option<&Generation>| -> crate::Result<()> {
        generation.inspect(|generation| log_generation(session, generation, &mut had_no_taste));
        if generation.is_some() && session.is_finished() && judge.is_none() {
            info!(
                "Breeding has finished. The page offers the best for download, and can breed more. Ctrl-C ends this."
            );
            suggest_next_commands(session);
        }
        #[cfg(feature = "evocraft")]
        if let Some(client) = frontends.evocraft.as_mut().filter(|_| session.is_awaiting_picks()) {
            client.build(session)?;
        }
        Ok(())
    };
    let result = evaluator_args.run(|evaluator| {
        // EvoCraft may refuse the first page, which must happen before a judge is invited.
        observe(&session, None)?;
        #[cfg(feature = "viewer")]
        let mut source = match frontends.server {
            Some(server) => start_page(server, &session, judge_args, output),
            None => start_program(judge_args),
        }?;
        #[cfg(not(feature = "viewer"))]
        let mut source = start_program(judge_args)?;
        let simd = evaluator.simd();
        Ok(run_breeding(&mut session, &mut *source, judge_args.ask, (evaluator, simd), &stop, &mut observe)?)
    });

    let judged = format_count(session.breeding().generation_count());
    let advice = format!("Every pick is saved, up to generation {judged}. Continue with: {resume_command}");
    match result.and(session.save().map_err(Error::from)) {
        Ok(()) if session.is_finished() => print_summary(&session, output),
        Ok(()) => Err(Error::Interrupted(format!("Breeding has stopped. {advice}"))),
        Err(error) => Err(Error::Failed(format!("{error}. {advice}"))),
    }
}

#[cfg(feature = "viewer")]
fn start_page(
    server: ambler_viewer::Server,
    session: &Session,
    judge_args: &JudgeArgs,
    output: &mut dyn Write,
) -> Result<Box<dyn LabelSource>> {
    super::view::publish_url(&server, &judge_args.server_args, output)?;
    let run_directory = session.header().directory.display();
    info!("Pick at that address. Each pick is saved in {run_directory}, and Ctrl-C ends this.");
    Ok(Box::new(ambler_viewer::LabelingPage::start(server, session)?))
}

fn start_program(judge_args: &JudgeArgs) -> Result<Box<dyn LabelSource>> {
    let command = judge_args.judge.as_deref().unwrap_or_default();
    Ok(Box::new(ProgramJudge::start(command, Duration::from_secs_f64(judge_args.judge_timeout))?))
}

fn print_summary(session: &Session, output: &mut dyn Write) -> Result<()> {
    let run = read_breeding(&session.header().directory, CandidateFilter::Favourites)?;
    print_line(output, format_breeding_summary(&run).trim_end())?;
    if run.verdicts.is_empty() {
        warn!("too few candidates ever both passed the minimum criterion and differed, so there was no page");
    }
    suggest_next_commands(session);
    Ok(())
}

fn suggest_next_commands(session: &Session) {
    let directory = &session.header().directory;
    let escaped_path = escape_path(directory);
    let next_command = match session.header().kind {
        Kind::Structures => format!("ambler export {escaped_path} --what favourites --format schem --to favourites"),
        Kind::Creatures if session.breeding().is_estimator_active() => format!("ambler run --taste {escaped_path}"),
        Kind::Creatures => format!("ambler export {escaped_path} --what favourites --to favourites.jsonl"),
    };
    let directory = directory.display();
    info!("\nThe run is in {directory}. What to try next:\n  ambler report {escaped_path}\n  {next_command}");
}
