//! Building each page in a running EvoCraft world, which is Minecraft 1.12.2 with a gRPC service.
//!
//! It never overwrites a block that the run did not place.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use ambler_search::breed::Artifact;
use ambler_search::config::{BreedConfig, Kind};
use ambler_store::breeding::{CandidateFilter, Session, read_breeding};
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic_prost::ProstCodec;

use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps a request far below a gRPC server's default limit of 4 MB.
const BLOCKS_PER_CALL: usize = 20_000;

/// The number of structures in a row from west to east, and the gap between them in blocks.
const COLUMNS: usize = 6;
const GAP: i32 = 3;
const WORLD_HEIGHT: i32 = 256;

const AIR: i32 = 5;
/// Each modern block name with the service's `BlockType` ID for its 1.12.2 equivalent. ID 0 is a door, not air.
#[rustfmt::skip]
const BLOCK_TYPES: [(&str, i32); 28] = [
    ("air", AIR), ("bookshelf", 21), ("bricks", 23), ("brick_stairs", 24), ("clay", 38), ("coal_block", 39),
    ("cobblestone", 41), ("diamond_block", 58), ("emerald_block", 68), ("glass", 87), ("glowstone", 89),
    ("gold_block", 91), ("iron_block", 106), ("lapis_block", 116), ("mossy_cobblestone", 140), ("nether_bricks", 143),
    ("oak_stairs", 149), ("obsidian", 151), ("oak_planks", 160), ("prismarine", 165), ("quartz_block", 175),
    ("quartz_stairs", 177), ("sandstone", 195), ("sandstone_stairs", 196), ("stone", 217), ("stone_bricks", 218),
    ("stone_brick_stairs", 219), ("cobblestone_stairs", 224),
];

/// A block position, parsed from `X,Y,Z`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, prost::Message)]
pub struct Position {
    #[prost(int32, tag = "1")]
    x: i32,
    #[prost(int32, tag = "2")]
    y: i32,
    #[prost(int32, tag = "3")]
    z: i32,
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |field: &str| field.trim().parse().ok().filter(|value: &i32| value.unsigned_abs() < 29_000_000);
        match text.split(',').map(parse).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[x, y @ 0..WORLD_HEIGHT, z]) => Ok(Self { x, y, z }),
            _ => Err("expected X,Y,Z within the world, with Y from 0 to 255"),
        }
    }
}

#[derive(Clone, prost::Message)]
struct Block {
    #[prost(message, optional, tag = "1")]
    position: Option<Position>,
    #[prost(int32, tag = "2")]
    kind: i32,
    #[prost(int32, tag = "3")]
    orientation: i32,
}

#[derive(Clone, prost::Message)]
struct Blocks {
    #[prost(message, repeated, tag = "1")]
    blocks: Vec<Block>,
}

/// A cuboid, with inclusive bounds.
#[derive(Clone, prost::Message)]
struct Cube {
    #[prost(message, optional, tag = "1")]
    min: Option<Position>,
    #[prost(message, optional, tag = "2")]
    max: Option<Position>,
}

/// The kind and the orientation of each block that is not air.
type Layout = BTreeMap<Position, (i32, i32)>;

/// A connection to a server, and an area of its world.
pub struct EvoCraftClient {
    address: String,
    runtime: tokio::runtime::Runtime,
    client: Grpc<Channel>,
    origin: Position,
    /// The last page that was built, if this process has built one.
    built: Option<Layout>,
}

fn find_block_type(name: &str) -> Option<i32> {
    BLOCK_TYPES.iter().find(|(known, _)| *known == name).map(|&(_, kind)| kind)
}

/// Fails unless the world can hold the structures of `config` at `origin`.
fn check_support(origin: Position, kind: Kind, config: &BreedConfig) -> Result<()> {
    let message = if kind != Kind::Structures {
        "this is for structures".into()
    } else if let Some(name) = config.structure.blocks.iter().find(|name| find_block_type(name).is_none()) {
        format!("cannot build {name}; the blocks are {}", BLOCK_TYPES.map(|(name, _)| name).join(", "))
    } else if origin.y + config.structure.height as i32 > WORLD_HEIGHT {
        format!("the structures would reach above the world's height of {WORLD_HEIGHT}")
    } else {
        return Ok(());
    };
    Err(Error::EvoCraftUnsupported(message))
}

impl EvoCraftClient {
    /// Connects to `address`, for pages whose lowest, north-western block is at `origin`.
    pub fn connect(address: &str, origin: Position, kind: Kind, config: &BreedConfig) -> Result<Self> {
        check_support(origin, kind, config)?;
        let endpoint =
            Endpoint::from_shared(format!("http://{address}")).ok().filter(|endpoint| endpoint.uri().port().is_some());
        let endpoint =
            endpoint.ok_or_else(|| Error::EvoCraftUnsupported("expected HOST:PORT, such as localhost:5001".into()))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Spawn)?;
        let channel = runtime.block_on(endpoint.timeout(TIMEOUT).connect_timeout(TIMEOUT).connect());
        let channel = channel.map_err(|error| Error::EvoCraft {
            address: address.to_owned(),
            message: format!("cannot reach it ({error}); is its server running?"),
        })?;
        let client = Grpc::new(channel).max_decoding_message_size(256 << 20);
        Ok(Self { address: address.to_owned(), runtime, client, origin, built: None })
    }

    /// Builds the session's page, replacing the previous one.
    pub fn build(&mut self, session: &Session) -> Result<()> {
        let (config, page) = (session.config(), session.breeding().page());
        // The web page can change the size and the palette.
        check_support(self.origin, session.header().kind, config)?;
        let expected = self.lay_out(page.iter().map(|candidate| &candidate.artifact).enumerate(), config);
        if self.built.as_ref() == Some(&expected) {
            return Ok(());
        }
        // Without `built`, an earlier process may have left this page, the previous one, or a part of each.
        let owned_layouts = match self.built.take() {
            Some(built) => vec![built],
            None => {
                let run = read_breeding(&session.header().directory, CandidateFilter::LastPage)?;
                let shown = run.candidates.iter().filter_map(|row| Some((row.position? as usize, &row.artifact)));
                vec![self.lay_out(shown, config), expected.clone()]
            }
        };
        let existing = self.read_area(config)?;
        let is_owned = |position: &Position, kind: &i32| {
            owned_layouts.iter().any(|layout| layout.get(position).is_some_and(|(placed, _)| placed == kind))
        };
        if let Some((Position { x, y, z }, _)) = existing.iter().find(|(position, kind)| !is_owned(position, kind)) {
            return Err(Error::EvoCraftOccupied { address: self.address.clone(), position: format!("{x},{y},{z}") });
        }

        let cleared =
            existing.keys().filter(|position| !expected.contains_key(position)).map(|&position| (position, (AIR, 0)));
        let blocks: Vec<_> = cleared
            .chain(expected.clone())
            .map(|(position, (kind, orientation))| Block { position: Some(position), kind, orientation })
            .collect();
        blocks
            .chunks(BLOCKS_PER_CALL)
            .try_for_each(|blocks| self.call::<_, ()>("spawnBlocks", Blocks { blocks: blocks.into() }))?;
        // The server reports success even for blocks that it has not placed.
        if !self.read_area(config)?.into_iter().eq(expected.iter().map(|(&position, &(kind, _))| (position, kind))) {
            return Err(self.to_error("the server did not place every block"));
        }
        self.built = Some(expected);
        Ok(())
    }

    /// The lowest, north-western block of the structure at `index` on the page.
    fn get_plot_origin(&self, index: usize, config: &BreedConfig) -> Position {
        let offset = |plots: usize, side: u64| plots as i32 * (side as i32 + GAP);
        let (Position { x, y, z }, size) = (self.origin, &config.structure);
        Position { x: x + offset(index % COLUMNS, size.width), y, z: z + offset(index / COLUMNS, size.depth) }
    }

    fn lay_out<'a>(&self, page: impl Iterator<Item = (usize, &'a Artifact)>, config: &BreedConfig) -> Layout {
        let mut layout = Layout::new();
        for (index, artifact) in page {
            let (Artifact::Structure(structure), plot) = (artifact, self.get_plot_origin(index, config)) else {
                continue;
            };
            for ([x, y, z], block) in
                structure.positions().zip(structure.to_blocks(&config.structure)).filter(|(_, block)| block.is_solid())
            {
                let position = Position { x: plot.x + x as i32, y: plot.y + y as i32, z: plot.z + z as i32 };
                let orientation = block.facing.unwrap_or(0).into();
                layout.extend(find_block_type(block.name).map(|kind| (position, (kind, orientation))));
            }
        }
        layout
    }

    /// The kind of each block in the area that is not air.
    fn read_area(&mut self, config: &BreedConfig) -> Result<BTreeMap<Position, i32>> {
        let (last, size) =
            (self.get_plot_origin((config.page as usize).next_multiple_of(COLUMNS) - 1, config), &config.structure);
        let max = Position {
            x: last.x + size.width as i32 - 1,
            y: last.y + size.height as i32 - 1,
            z: last.z + size.depth as i32 - 1,
        };
        let Blocks { blocks } = self.call("readCube", Cube { min: Some(self.origin), max: Some(max) })?;
        let solid = blocks.into_iter().filter(|block| block.kind != AIR);
        Ok(solid.map(|block| (block.position.unwrap_or_default(), block.kind)).collect())
    }

    fn call<Request: prost::Message + 'static, Response: prost::Message + Default + 'static>(
        &mut self,
        method: &str,
        message: Request,
    ) -> Result<Response> {
        let path = format!("/dk.itu.real.ooe.MinecraftService/{method}").try_into().expect("the URI path is valid");
        let response = self.runtime.block_on(async {
            self.client.ready().await.map_err(|error| tonic::Status::unavailable(error.to_string()))?;
            self.client.unary(tonic::Request::new(message), path, ProstCodec::default()).await
        });
        response.map(tonic::Response::into_inner).map_err(|status| {
            self.to_error(format_args!("{method} failed ({:?}: {})", status.code(), status.message().escape_debug()))
        })
    }

    fn to_error(&self, message: impl std::fmt::Display) -> Error {
        Error::EvoCraft { address: self.address.clone(), message: message.to_string() }
    }
}
