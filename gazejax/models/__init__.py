"""Every model, behind one interface (`base`) and by name (`registry`)."""
