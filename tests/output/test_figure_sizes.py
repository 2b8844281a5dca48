import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

from gridet.output.figures import new_figure, save_figure
from gridet.output.styles import Sequential


@pytest.mark.parametrize(("inches", "mm"), [(3, 90), (6, 140), (13, 190)])
def test_a_figure_has_a_journals_width_and_lettering(tmp_path, inches, mm):
    figure, ax = new_figure(size=(inches, 2))
    ax.set(title="Title", xlabel="Year")
    with Image.open(save_figure(figure, tmp_path / "a.png")) as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert image.width / 300 * 25.4 == pytest.approx(mm, abs=0.1)
    assert {text.get_fontsize() for text in figure.findobj(Text) if text.get_text()} == {7, 8}


def test_a_pdf_has_no_type_3_font(tmp_path):
    content = save_figure(new_figure()[0], tmp_path / "a.pdf").read_bytes()
    assert b"/Type3" not in content and b"/FontFile2" in content


def test_a_key_reaches_a_few_large_values_only_if_they_are_the_story():
    noise = np.random.default_rng(0).random(5000)
    assert Sequential().fitted(np.r_[0.1 * noise, np.linspace(20, 236, 30)]).high >= 236
    assert Sequential().fitted(np.r_[300 + 200 * noise, 2000]).high == 500
