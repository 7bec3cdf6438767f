"""Outlook's messages.

msg, tnef    the properties of an item, from a compound file and from winmail.dat
item         those properties as a mail; properties reads their values
cards        the key facts of an appointment, a contact or a task
rtf, lzfu    a body in RTF, and its compression
compound     reading and writing compound files; objects has the file inside an OLE object
"""
