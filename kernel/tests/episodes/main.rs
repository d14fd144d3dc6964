//! Tests of genomes, CPPNs and whole episodes.

mod cppns;
mod creatures;
mod definitions;
mod extremes;
mod feedback;
mod lockstep;
mod rules;

use ambler_kernel::episode::{self, Job, Outcome, Queue, World};
use ambler_kernel::{Creature, Genome, Real, Simd, Terrain};
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

type Case = (Genome, Terrain, World);

fn terrain(height_at: impl FnMut(usize) -> f64) -> Terrain {
    Terrain::new(&std::array::from_fn::<_, 200, _>(height_at).map(|height| Real::from_num(height.clamp(0.0, 24.0))))
        .unwrap()
}

fn random_genome(rng: &mut ChaCha8Rng) -> Genome {
    let mut genome = Genome::from_bits([0; _]);
    rng.fill_bytes(&mut genome.bits);
    genome
}

/// Overwrites bits from `start` on with `bits`, which are written as 0 and 1.
fn with_bits(mut genome: Genome, start: usize, bits: &str) -> Genome {
    for (bit, digit) in (start..288).zip(bits.chars().filter(|digit| *digit != ' ')) {
        if (genome.bits[bit / 8] >> (7 - bit % 8) & 1 == 1) != (digit == '1') {
            genome.flip_bit(bit);
        }
    }
    genome
}

struct CaseQueue<'a> {
    cases: &'a [Case],
    creature: Option<Creature>,
    next_index: usize,
    outcomes: Vec<Option<Outcome>>,
}

impl Queue for CaseQueue<'_> {
    fn next_job(&mut self) -> Option<Job<'_>> {
        let (genome, terrain, world) = self.cases.get(self.next_index)?;
        self.next_index += 1;
        Some(Job {
            job_id: self.next_index - 1,
            creature: self.creature.insert(Creature::decode(genome, world.motor_torque)),
            terrain,
            world,
        })
    }

    fn on_finish(&mut self, job_id: usize, outcome: Outcome) {
        assert!(self.outcomes[job_id].replace(outcome).is_none(), "episode {job_id} ended twice");
    }
}

/// Runs the cases in the given order, unsorted, so that the lanes hold dissimilar creatures.
fn run_all(simd: Simd, cases: &[Case]) -> Vec<Outcome> {
    let mut queue = CaseQueue { cases, creature: None, next_index: 0, outcomes: vec![None; cases.len()] };
    episode::run(simd, &mut queue);
    queue.outcomes.into_iter().map(Option::unwrap).collect()
}
