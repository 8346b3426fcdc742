from gui.importing.options_form import OptionsForm


def test_hidden_controls_of_single_image_form_have_form_as_parent(qtbot):
    form = OptionsForm(None, has_multiple_images=False)
    qtbot.addWidget(form)
    assert form.isAncestorOf(form.label_file_button)
    assert not form.label_file_button.isVisibleTo(form)
