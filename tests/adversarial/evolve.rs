//! Evolves creatures, and for some attacks terrains, to exploit the physics. Prints the best of each attack in the
//! format of `regressions.jsonl`: `cargo run --release --example attack -- [GENERATIONS [SEED [ATTACK…]]]`.

mod metrics;

use std::sync::Arc;

use ambler::kernel::{Genome, Real, Terrain};
use ambler::search::episode::{EpisodeSpec, World, heights_to_f64};
use metrics::ExploitMetrics;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

const PARENT_COUNT: usize = 50;
const OFFSPRING_COUNT: usize = 400;
/// The number of terrain points that a creature can reach in 12 s.
const REACHABLE_POINTS: u32 = 30;

fn build_terrain(attack: &str) -> Terrain {
    let is_obstacle = |point: usize| (attack == "wall" && point >= 10) || (attack == "spike" && point == 10);
    Terrain::new(&std::array::from_fn::<_, 200, _>(|point| Real::from_num(if is_obstacle(point) { 24 } else { 0 })))
        .unwrap()
}

fn mutate(parent: &EpisodeSpec, mutates_terrain: bool, rng: &mut ChaCha8Rng) -> EpisodeSpec {
    let (mut child, mut genome) = (parent.clone(), *parent.creature.as_genome().unwrap());
    for _ in 0..1 + rng.next_u32() % 10 {
        genome.flip_bit(rng.next_u32() as usize % Genome::BITS);
    }
    child.creature = genome.into();
    if mutates_terrain && rng.next_u32().is_multiple_of(2) {
        let mut heights = *child.terrain.heights();
        let point =
            (rng.next_u32() % REACHABLE_POINTS * (rng.next_u32() % REACHABLE_POINTS) / REACHABLE_POINTS) as usize;
        // A perturbation of up to ±4 m, at a random scale.
        let delta = Real::from_bits(rng.next_u32() as i32 >> (7 + rng.next_u32() % 5));
        heights[point] = (heights[point] + delta).clamp(Real::ZERO, Real::from_num(24));
        child.terrain = Arc::new(Terrain::new(&heights).unwrap());
    }
    child
}

fn evolve(attack: &str, generations: u64, rng: &mut ChaCha8Rng) -> (f64, EpisodeSpec) {
    let terrain = Arc::new(build_terrain(attack));
    let mut population: Vec<(f64, EpisodeSpec)> = Vec::new();
    for _ in 0..generations {
        let mut create_child = |_| match population.get(rng.next_u32() as usize % PARENT_COUNT) {
            Some((_, parent)) => mutate(parent, matches!(attack, "energy" | "depth"), rng),
            None => EpisodeSpec::new(
                Genome::from_bits([(); _].map(|()| rng.next_u32() as u8)),
                terrain.clone(),
                World::default(),
            ),
        };
        let children: Vec<_> = (0..OFFSPRING_COUNT).map(&mut create_child).collect();
        population
            .par_extend(children.into_par_iter().map(|spec| (ExploitMetrics::measure(&spec).get_score(attack), spec)));
        population.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Copies that differ only in unused bits would crowd out everything else.
        population.dedup_by(|a, b| a.0 == b.0);
        population.truncate(PARENT_COUNT);
    }
    population.swap_remove(0)
}

fn main() {
    let parse_argument = |index| {
        std::env::args()
            .nth(index)
            .map(|text| text.parse().expect("GENERATIONS and SEED must be non-negative integers"))
    };
    let (generations, mut rng) =
        (parse_argument(1).unwrap_or(150), ChaCha8Rng::seed_from_u64(parse_argument(2).unwrap_or(1)));
    let selected: Vec<_> = std::env::args().skip(3).collect();
    let attacks = ["speed", "jump", "energy", "depth", "wall", "spike"];
    for attack in attacks.into_iter().filter(|attack| selected.is_empty() || selected.iter().any(|name| name == attack))
    {
        let (score, spec) = evolve(attack, generations.max(1), &mut rng);
        let (genome, heights) = (spec.creature.as_genome().unwrap().to_string(), heights_to_f64(&spec.terrain));
        println!("{}", serde_json::json!({"attack": attack, "score": score, "genome": genome, "heights": heights}));
    }
}
