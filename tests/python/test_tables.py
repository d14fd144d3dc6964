"""Exported tables, as pandas and pyribs read them."""

import matplotlib.figure
import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal
from ribs.archives import ArchiveDataFrame, GridArchive
from ribs.visualize import grid_archive_heatmap
from support import ROOT, SMALL_RUN_FLAGS, AmblerTestCase

import ambler


class TableTests(AmblerTestCase):
    def read_table(self, directory, table_name):
        """Returns the Parquet and CSV exports as data frames. Asserts that the first equals `Run.table`."""
        for extension in ["parquet", "csv"]:
            self.run_command(f"export --what {table_name} --to table.{extension}", directory)
        parquet = pd.read_parquet(self.directory / "table.parquet")
        assert_frame_equal(ambler.Run(self.directory / directory).table(table_name), parquet, check_exact=True)
        return parquet, pd.read_csv(self.directory / "table.csv")

    def test_every_table_is_the_same_in_each_format(self):
        self.run_command(f"study --out study --runs 3 --iterations 4 {SMALL_RUN_FLAGS} --set autoencoder.epochs=20")
        for directory, tables in [
            ("study", "summary tests runs"),
            ("study/dynamic-seed-1", "elites reference found solved insertions history trainings"),
            (ROOT / "tests/fixtures/breeding", "population favourites labels candidates history"),
        ]:
            for table_name in tables.split():
                with self.subTest(table_name):
                    parquet, csv = self.read_table(directory, table_name)
                    self.assertEqual(len(parquet), len(self.run_json(f"export --what {table_name}", directory)))
                    self.assertGreater(len(parquet), 0)
                    normalised = [table.astype(object).where(table.notna(), None) for table in (parquet, csv)]
                    self.assertEqual(*(table.to_dict("records") for table in normalised))

    def test_an_empty_table_keeps_its_dtypes(self):
        self.run_command("run --out run --iterations 1 --batch-size 5")
        solved, elites = (
            self.read_table("run", table_name)[0].drop(columns=["parent", "terrain_parent"])
            for table_name in ["solved", "elites"]
        )
        assert_frame_equal(solved, elites[:0])
        self.assertEqual((solved["index"].dtype, solved["objective"].dtype), (np.int64, np.float64))

    def test_a_breeding_table_has_all_columns_even_when_empty(self):
        for index, arguments in enumerate(["structures", "creatures", "creatures --set world.gravity=5"]):
            with self.subTest(arguments):
                self.run_command(f"breed {arguments} --out {index} --generations 1 --judge", "read page; echo []")
                favourites, population = (
                    self.read_table(str(index), table_name)[0] for table_name in ["favourites", "population"]
                )
                self.assertEqual(list(population), list(self.run_json("export", str(index))[0]))
                self.assertEqual((list(favourites), len(favourites)), (list(population), 0))
                self.assertEqual((favourites["liked"].dtype, favourites["position"].dtype), (bool, np.int64))

    def test_a_formula_like_name_is_escaped_only_in_csv(self):
        (self.directory / "study.toml").write_text('[variants."=1+1"]')
        self.run_command("study --out study --config study.toml --runs 1 --iterations 1 --batch-size 5")
        self.assertEqual([table["variant"][0] for table in self.read_table("study", "runs")], ["=1+1", "'=1+1"])

    def test_pyribs_bins_and_draws_the_elites_as_ambler_does(self):
        self.run_command(f"run --out run --iterations 10 {SMALL_RUN_FLAGS}")
        elites = self.run_json("export run")
        for table in self.read_table("run", "elites"):
            frame, archive = ArchiveDataFrame(table), GridArchive(solution_dim=0, dims=[25, 25], ranges=[(0, 1)] * 2)
            self.assertEqual(archive.index_of(frame.get_field("measures")).tolist(), frame["index"].tolist())
            self.assertEqual([elite["objective"] for elite in frame.iterelites()], [row["fitness"] for row in elites])
            outcomes = ambler.evaluate(frame["genome"], frame.get_field("heights"), world=elites[0]["world"])
            self.assertEqual(outcomes.fitness.tolist(), frame["objective"].tolist())

            axes = matplotlib.figure.Figure().subplots()
            grid_archive_heatmap(archive, axes, df=frame)
            heatmap = axes.collections[0].get_array()
            self.assertEqual(heatmap.count(), len(elites))
            self.assertEqual(
                [heatmap[row["cell"][1], row["cell"][0]] for row in elites], [row["fitness"] for row in elites]
            )
