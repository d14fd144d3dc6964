//! Named lists of Minecraft blocks that look good together.

/// A value for `structure.blocks`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
    strum::EnumMessage,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Palette {
    /// Stone, brick, quartz and oak.
    #[default]
    Castle,
    /// Sandstone and terracotta.
    Desert,
    /// Logs, planks, leaves and moss.
    Forest,
    /// Blackstone, nether brick and gold.
    Nether,
    /// Prismarine, copper and sea lanterns.
    Ocean,
}

impl Palette {
    /// The palette's block states, after "air".
    pub fn list_blocks(self) -> Vec<String> {
        let blocks = match self {
            Self::Castle => {
                "stone_bricks cobblestone stone quartz_block bricks oak_planks \
                 stone_brick_stairs cobblestone_stairs brick_stairs oak_stairs"
            }
            Self::Desert => {
                "sandstone cut_sandstone red_sandstone orange_terracotta cyan_terracotta mud_bricks \
                 sandstone_stairs red_sandstone_stairs"
            }
            Self::Forest => {
                "spruce_log[axis=y] stripped_birch_log[axis=y] oak_planks oak_leaves[persistent=true] moss_block \
                 mossy_cobblestone spruce_stairs dark_oak_stairs"
            }
            Self::Nether => {
                "polished_blackstone_bricks nether_bricks red_nether_bricks polished_basalt[axis=y] gold_block \
                 nether_brick_stairs blackstone_stairs"
            }
            Self::Ocean => {
                "prismarine_bricks dark_prismarine sea_lantern waxed_cut_copper quartz_pillar[axis=y] \
                 dark_prismarine_stairs waxed_cut_copper_stairs"
            }
        };
        std::iter::once("air").chain(blocks.split(' ')).map(String::from).collect()
    }
}
